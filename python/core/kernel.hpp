// A translated kernel, and the table of those that are loaded.
#pragma once

#include <memory>

#include "driver/hosted.hpp"
#include "python/core/lookups.hpp"
#include "python/core/placement.hpp"

namespace pk2cpp::python {

enum class Pattern : std::uint8_t { For, Reduce, Scan, Dataflow };

/// What a launch shows without any lookup.
struct Purpose {
  Pattern pattern = Pattern::For;
  ir::TypeKind policy = ir::TypeKind::RangePolicy;
  int rank = 0;  // Of an MDRangePolicy.
  ir::Space space = ir::Space::Serial;
  bool checked = false;

  bool operator==(const Purpose&) const = default;
};

struct Kernel : std::enable_shared_from_this<Kernel> {
  Purpose purpose;
  std::vector<nb::object> keywords;
  Lookups lookups;
  HostedTranslation translation;
  runtime::Compilation compilation;

  pk2cpp_kernel entry = nullptr;
  bool direct = false;          // Its launches need nothing from the package's Python half.
  std::size_t by_position = 0;  // So many of the last keywords may be given in order instead.
};

/// The kernels that one function has been translated to, the latest last.
struct Family {
  nb::object code;
  std::vector<std::shared_ptr<Kernel>> kernels;
  bool constants_change = false;
  bool cache_lacks_sizes = false;  // A read-only cache has no kernel for some small sizes.

  /// False once it has been specialised for so many small sizes that they must be changing.
  bool settles_sizes() const;
};

/// Null unless `workunit` is a function or a method. The table may be cleared at any time.
std::shared_ptr<Family> family_of(nb::handle workunit);
void forget_kernels();

/// `given` is the workunit, then a value for each keyword. `settings` is the package's.
std::shared_ptr<Kernel> translate(const Purpose& purpose, const GivenPolicy& policy,
                                  std::span<PyObject* const> given,
                                  std::span<PyObject* const> keywords, nb::handle settings);

/// Compiles and loads it, and adds it to its family.
void install(const std::shared_ptr<Kernel>& kernel, nb::handle workunit);

}  // namespace pk2cpp::python
