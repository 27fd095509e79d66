#include "frontend/lower/whole/choices.hpp"

#include "frontend/lower/bindings.hpp"
#include "frontend/lower/whole/rebinding.hpp"
#include "ir/text.hpp"

namespace pk2cpp::frontend::whole {
namespace {

std::string form_of(const Value& value) {
  if (const Array* array = array_in(value)) return kind_of(*array);
  if (value.is("tuple")) {
    const std::string items = separated(value.arguments(), ", ", form_of);
    return value.as<Named>()->is_list ? "[" + items + "]" : "(" + items + ")";
  }
  return value.as<Expr>() != nullptr ? "value" : key_of(value);
}

}  // namespace

Choice::Choice(Context& cx, std::string name, Span place)
    : cx_(cx),
      name_(std::move(name)),
      locals_(cx.knowledge.choice_locals),
      scope_(cx.add_scope(fmt::format("{}>{}-{}", cx.scope->id, place.begin, place.end), locals_,
                          cx.scope)) {}

bool Choice::assign(const Value& value) {
  const Value held = settled(cx_, value);
  if (first_ && form_of(*first_) != form_of(held)) return false;
  if (!first_) first_ = held;
  const Override inside(cx_.scope, &scope_);
  assign(name_, held);
  return true;
}

Value Choice::read() {
  const Override inside(cx_.scope, &scope_);
  return read(name_, *first_);
}

void Choice::assign(const std::string& name, const Value& value) {
  if (value.is("tuple")) {
    for (std::size_t i = 0; i < value.arguments().size(); ++i)
      assign(fmt::format("{}_{}", name, i), value.arguments()[i]);
  } else if (value.as<Expr>() != nullptr || array_in(value) != nullptr) {
    locals_.bindings[name] = 2;
    merge(cx_, scope_, name);
    assign_name(cx_, name, value, value.span);
  }
}

Value Choice::read(const std::string& name, const Value& model) {
  if (model.is("tuple")) {
    Values items;
    for (const Value& item : model.arguments())
      items.push_back(read(fmt::format("{}_{}", name, items.size()), item));
    Named sequence = *model.as<Named>();
    sequence.arguments = std::move(items);
    return {std::move(sequence), model.span};
  }
  if (model.as<Expr>() == nullptr && array_in(model) == nullptr) return model;
  const Expr variable = cx_.module.variable(scope_.bindings.at(name).cell->symbol, model.span);
  return array_in(model) != nullptr ? as_value(cx_, of_variable(cx_, variable)) : variable;
}

}  // namespace pk2cpp::frontend::whole
