#include "frontend/dialects/python/dialect.hpp"

#include "frontend/dialects/python/builtins.hpp"
#include "frontend/dialects/python/declared_classes.hpp"
#include "frontend/dialects/python/folds.hpp"
#include "frontend/dialects/python/iterators.hpp"
#include "frontend/dialects/python/numbers.hpp"
#include "frontend/dialects/python/text.hpp"
#include "frontend/lower/expressions.hpp"

namespace pk2cpp::frontend::python {
namespace {

class PythonDialect final : public Dialect {
 public:
  void add_names(Catalogue& catalogue) const override {
    for (const char* module : {"math", "cmath", "sys", "time", "typing", "__future__", "itertools",
                               "functools", "dataclasses", "enum", "collections"})
      catalogue.add_library(module, {module});
    for (const auto add :
         {add_builtins, add_declared_classes, add_folds, add_iterators, add_numbers, add_text})
      add(catalogue);
  }

  std::optional<Value> attribute(Context& cx, const Named& owner, const std::string& name,
                                 Span span) const override {
    if (owner.path != "sys" || name != "argv" || cx.in_kernel()) return std::nullopt;
    return ir::intrinsic(Builtin::Arguments, ir::ListType{ir::StringType{}}, span);
  }

  std::optional<Type> annotation_type(const Named& annotation,
                                      const std::vector<Type>& items) const override {
    const std::string& path = annotation.path;
    const bool is_list = path == "list" || path == "typing.List";
    const bool is_tuple = path == "tuple" || path == "typing.Tuple";
    if (is_list && items.size() == 1) return ir::FixedListType{items[0], 0};
    if (is_tuple && !items.empty() && !annotation.arguments.back().is("..."))
      return ir::TupleType{items};
    const bool open =
        is_list || is_tuple || path == "None" || path == "str" || path.starts_with("typing.");
    return open ? std::optional(Type{}) : std::nullopt;
  }
};

}  // namespace

const Dialect& dialect() {
  static const PythonDialect instance;
  return instance;
}

}  // namespace pk2cpp::frontend::python
