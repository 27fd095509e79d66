#include "frontend/dialects/python/declared_classes.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "frontend/lower/classes.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/library.hpp"
#include "frontend/lower/records.hpp"
#include "frontend/lower/sequences.hpp"

namespace pk2cpp::frontend::python {
namespace {

Value replace_fields(Invocation& call) {
  Values& positional = call.arguments.positional;
  if (positional.empty()) call.variadic(1);
  const Value object = positional[0];
  positional.erase(positional.begin());
  return with_fields_replaced(call.cx, object, call.arguments);
}

Literal constant_part(Context& cx, const Value& value) {
  const std::optional<Literal> literal = cx.known(expr_of(cx, value));
  if (!literal) cx.refuse(Diag::NotConstant, value.span, "a named tuple is declared by constants");
  return *literal;
}

std::string name_in(Context& cx, const Value& value) {
  const std::optional<std::string> text = cx.known_text(value);
  if (!text) cx.refuse(Diag::NotConstant, value.span, "this name must be a constant string");
  return *text;
}

Value declare_named_tuple(Invocation& call) {
  Context& cx = call.cx;
  const Value defaults = call.take("defaults");
  const Values given = call.bind({"typename", "field_names"}, 2);
  std::string listed;
  for (const Value& part : items_of(cx, given[1]).value_or(Values{given[1]}))
    listed += name_in(cx, part) + " ";
  std::ranges::replace(listed, ',', ' ');
  std::istringstream words(listed);
  const std::vector<std::string> names(std::istream_iterator<std::string>(words), {});

  const Span span = call.span();
  if (NameSet(names.begin(), names.end()).size() < names.size())
    cx.refuse(Diag::BadCall, given[1].span, "two of these fields have one name");
  Class& type = implied_class(cx, fmt::format("tuple {}:{} {}", span.file, span.begin, listed),
                              name_in(cx, given[0]), Class::Form::NamedTuple, names, span);
  const std::optional<Values> fallbacks = defaults.is("None") ? Values{} : items_of(cx, defaults);
  if (!fallbacks || fallbacks->size() > names.size())
    cx.refuse(Diag::BadCall, defaults.span, "these defaults do not fit {} fields", names.size());
  auto field = type.declared.end() - std::ssize(*fallbacks);
  for (const Value& value : *fallbacks) {
    (field++)->fallback = [literal = constant_part(cx, value), own = value.as<Expr>()->type()](
                              Context& later, Span use) -> Value {
      const auto* text = std::get_if<std::string>(&literal);
      return text != nullptr ? text_of(later, *text, use) : ir::constant(literal, own, use);
    };
  }
  return {static_cast<const Class*>(&type), span};
}

}  // namespace

void add_declared_classes(Catalogue& catalogue) {
  catalogue.add_decorators({"dataclasses.dataclass"}, Decorator::Class);
  catalogue.add({"dataclasses.replace"}, Where::Anywhere, replace_fields);
  catalogue.add({"collections.namedtuple"}, Where::Host, declare_named_tuple);
}

}  // namespace pk2cpp::frontend::python
