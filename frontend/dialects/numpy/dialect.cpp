#include "frontend/dialects/numpy/dialect.hpp"

#include "frontend/dialects/common/casts.hpp"
#include "frontend/dialects/common/math.hpp"
#include "frontend/dialects/numpy/arrays.hpp"
#include "frontend/dialects/numpy/linear_algebra.hpp"
#include "frontend/dialects/numpy/numbers.hpp"
#include "frontend/dialects/numpy/records.hpp"
#include "frontend/dialects/numpy/reductions.hpp"
#include "frontend/dialects/numpy/small_arrays.hpp"
#include "frontend/dialects/numpy/whole/creation.hpp"
#include "frontend/dialects/numpy/whole/folds.hpp"
#include "frontend/dialects/numpy/whole/recipes.hpp"
#include "frontend/dialects/numpy/whole/shapes.hpp"
#include "frontend/dialects/numpy/whole/ufuncs.hpp"
#include "frontend/lower/annotations.hpp"
#include "frontend/lower/expressions.hpp"

namespace pk2cpp::frontend::numpy {
namespace {

class NumPyDialect final : public Dialect {
 public:
  void add_names(Catalogue& catalogue) const override {
    for (const char* module : {"numpy", "cupy"}) catalogue.add_library(module, {"np", true});
    common::add_sized_types(catalogue, "np");
    common::add_number_type(catalogue, "np.bool_", Type::number(Scalar::Bool));
    common::add_number_type(catalogue, "np.single", Type::number(Scalar::Float32));
    common::add_number_type(catalogue, "np.double", Type::number(Scalar::Float64));
    common::add_number_type(catalogue, "np.float16", ir::half_type());
    catalogue.entry("np.float16").is_elementwise = true;
    for (const auto add : {add_number_functions, add_arrays, add_small_arrays, add_reductions,
                           add_linear_algebra, add_records, add_whole_ufuncs, add_whole_creation,
                           add_whole_shapes, add_whole_folds, add_recipes})
      add(catalogue);
  }

  std::optional<Value> attribute(Context& cx, const Named& owner, const std::string& name,
                                 Span span) const override {
    if (owner.path == "np" && name == "newaxis") return none(span);
    if (owner.path == "np" && (name == "mgrid" || name == "ogrid"))
      return grid(name == "mgrid", span);
    const Value dtype(owner, span);
    return name == "type" && owner.path.starts_with("np.") && number_type(cx, dtype)
               ? std::optional(dtype)
               : std::nullopt;
  }

  std::optional<Value> live_value(Context& /*cx*/, const Named& object, Span span) const override {
    if (object.path != "np.mgrid" && object.path != "np.ogrid") return std::nullopt;
    return grid(object.path == "np.mgrid", span);
  }

  std::optional<Type> annotation_type(const Named& annotation,
                                      const std::vector<Type>& /*items*/) const override {
    return annotation.path == "np.ndarray" ? std::optional(Type{}) : std::nullopt;
  }
};

}  // namespace

const Dialect& dialect() {
  static const NumPyDialect instance;
  return instance;
}

}  // namespace pk2cpp::frontend::numpy
