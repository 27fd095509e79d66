// What a launch or an array function gives, as Python's objects.
#pragma once

#include <vector>

#include "python/core/data.hpp"
#include "python/core/placement.hpp"

namespace pk2cpp::python {

std::size_t count_numbers(const ir::Type& type);

class ResultReader {
 public:
  struct Argument {
    nb::handle object;
    const Datum* datum;
    const void* address;  // As the kernel saw it.
  };

  /// `arrays` are the arguments of an array function, whose results are of their kind.
  ResultReader(const pk2cpp_number* numbers, Target& target,
               std::optional<std::vector<Argument>> arrays)
      : next_(numbers), target_(target), arrays_(std::move(arrays)) {}

  nb::object read(const ir::Type& type);

 private:
  struct Layout;

  nb::object number();
  nb::object array(const ir::Type& type);
  nb::object part_of_argument(const Layout& layout) const;
  nb::object new_array(const Layout& layout, nb::handle owner) const;

  const pk2cpp_number* next_;
  Target& target_;
  std::optional<std::vector<Argument>> arrays_;
};

}  // namespace pk2cpp::python
