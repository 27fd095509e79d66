#include "frontend/lower/enumerations.hpp"

#include <algorithm>
#include <bit>

#include "frontend/lower/bindings.hpp"
#include "frontend/lower/classes.hpp"
#include "frontend/lower/comparisons.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/exceptions.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/records.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/subscripts.hpp"

namespace pk2cpp::frontend {
namespace {

/// A member of a plain Enum, which is equal only to itself.
class Enumerator final : public Entity {
 public:
  Enumerator(std::string name, Value value, const Values& all)
      : name_(std::move(name)), value_(std::move(value)), all_(all) {}

  std::string description() const override { return fmt::format("'{}'", name_); }
  std::string key() const override {
    return fmt::format("member {}:{} {}", all_[0].span.file, all_[0].span.begin, name_);
  }
  bool is_enumerator() const override { return true; }
  Values enumerators(Context& /*cx*/, Span /*span*/) const override { return all_; }
  std::optional<Value> attribute(Context& cx, const std::string& name, Span span) const override {
    if (name == "name") return text_of(cx, name_.substr(name_.rfind('.') + 1), span);
    if (name != "value") return std::nullopt;
    const std::optional<std::string> text = cx.known_text(value_);
    return text ? text_of(cx, *text, span) : value_;
  }

 private:
  std::string name_;
  Value value_;
  const Values& all_;
};

class Enumeration final : public Entity {
 public:
  Enumeration(std::string name, std::map<std::string, Value> members, const Values* closed)
      : name_(std::move(name)), members_(std::move(members)), closed_(closed) {}

  std::string description() const override { return fmt::format("the enumeration '{}'", name_); }
  std::string key() const override { return "enumeration " + name_; }
  std::optional<Type> as_type(Context& /*cx*/) const override {
    return !members_.empty() && members_.begin()->second.is(TypeKind::Number) ? ir::int_type()
                                                                              : Type{};
  }
  std::optional<Value> attribute(Context& cx, const std::string& name, Span span) const override {
    const auto member = members_.find(name);
    if (member == members_.end())
      cx.refuse(Diag::UnknownAttribute, span, "'{}' has no member '{}'", name_, name);
    const auto* number = member->second.as<Expr>();
    if (number != nullptr) return Expr(number->operation(), number->type(), span);
    return Value(std::get<std::shared_ptr<const Entity>>(member->second.node), span);
  }

  std::optional<Value> call(Context& cx, const Arguments& arguments) const override {
    if (closed_ == nullptr) return std::nullopt;
    return enumerator_with_value(cx, name_, *closed_, arguments);
  }

 private:
  std::string name_;
  std::map<std::string, Value> members_;
  const Values* closed_;  // The members in order, unless other values are valid too.
};

Expr position_of(const Expr& member) {
  return {ir::Field{0}, ir::int_type(), member.span(), {member}};
}

}  // namespace

void define_enumeration(Context& cx, const syntax::Stmt& definition, const Value& base) {
  const bool is_plain = base.is("enum.Enum");
  cx.knowledge.has_integer_enumerations |= !is_plain;
  std::map<std::string, Value> members;
  std::vector<std::pair<Literal, Value>> by_value;
  Values& all =
      cx.knowledge.attachments.get<std::map<const syntax::Stmt*, Values>>()[&definition] = {};
  bool is_closed = !base.is("enum.IntFlag");
  Integer last = 0;
  for (const syntax::Stmt& stmt : definition.blocks[0]) {
    is_closed &= !stmt.function || stmt.function->name != "_missing_";
    if (!stmt.is(syntax::StmtKind::Assign)) continue;
    const syntax::Expr& given = stmt.exprs.back();
    const bool is_automatic =
        given.is(syntax::ExprKind::Call) && lower(cx, given.parts[0]).is("enum.auto");
    const Integer next = base.is("enum.IntFlag") && last > 0
                             ? Integer{1} << std::bit_width(static_cast<std::uint64_t>(last))
                             : last + 1;
    const Expr value = is_automatic ? ir::integer(next, stmt.span) : expr_of(cx, lower(cx, given));
    const std::optional<Literal> literal = cx.known(value);
    if (!literal)
      cx.refuse(Diag::NotConstant, given.span, "a member of an enumeration must be a constant");
    last = std::max(last, cx.known_integer(value).value_or(last));
    const std::string& name = stmt.exprs[0].text;
    if (std::ranges::count(by_value, *literal, &std::pair<Literal, Value>::first) == 0) {
      ir::Symbol symbol{definition.text + "_" + name, value.type(), stmt.span};
      symbol.constant = literal;
      by_value.emplace_back(
          *literal,
          is_plain ? make_entity<Enumerator>(stmt.span, definition.text + "." + name,
                                             ir::constant(*literal, value.type(), stmt.span), all)
                   : cx.module.variable(cx.module.add(std::move(symbol)), stmt.span));
      all.push_back(by_value.back().second);
    }
    members.emplace(
        name, std::ranges::find(by_value, *literal, &std::pair<Literal, Value>::first)->second);
  }
  bind_name(cx, definition.text,
            make_entity<Enumeration>(definition.span, definition.text, std::move(members),
                                     is_closed ? &all : nullptr),
            definition.span);
}

bool is_enumerator(Context& cx, const Value& value) {
  if (const Entity* entity = value.entity()) return entity->is_enumerator();
  const Class* type = class_of(cx, value);
  return type != nullptr && type->form == Class::Form::Enumeration;
}

Expr enumerator_as_value(Context& cx, const Value& member) {
  const Span span = member.span;
  const Values all = member.entity()->enumerators(cx, span);
  const auto found =
      std::ranges::find(all, key_of(member), [](const Value& each) { return key_of(each); });
  if (found == all.end()) cx.unsupported(span, fmt::format("{} as a value", describe(member)));
  const std::string key = key_of(member).substr(0, key_of(member).rfind('.'));
  Class& type = implied_class(cx, key, key.substr(key.find_last_of(". ") + 1),
                              Class::Form::Enumeration, {"position"}, span);
  type.enumerators = all;
  const Type held = instance_type(cx, type, "", TypeKind::Struct);
  Instance& instance = cx.instance(held);
  instance.fields[instance.add_field("position")].inference.add(ir::int_type(), span);
  return ir::aggregate(held, {ir::integer(found - all.begin(), span)}, span);
}

Expr are_same_enumerator(Context& cx, const Value& left, const Value& right, Span span) {
  const Expr first = hold(cx, expr_of(cx, left));
  const Expr second = hold(cx, expr_of(cx, right));
  if (first.type() != second.type()) return ir::boolean(false, span);
  const auto position = [](const Expr& member) {
    return member.as<ir::Aggregate>() != nullptr ? member[0] : position_of(member);
  };
  return compare(cx, BinaryOp::Equal, position(first), position(second), span);
}

Value enumerator_attribute(Context& cx, const Expr& member, const std::string& name, Span span) {
  Values choices;
  for (const Value& each : Values(cx.instance(member.type()).type->enumerators))
    choices.push_back(attribute(cx, each, name, span));
  const auto differ = [](const Value& a, const Value& b) { return key_of(a) != key_of(b); };
  if (std::ranges::adjacent_find(choices, differ) != choices.end())
    cx.refuse(Diag::TypeConflict, span,
              "this member is chosen at run time, so the '{}' of all must have one type", name);
  return subscript(cx, list_of(cx, choices, span), {position_of(member)}, span);
}

Value enumerator_with_value(Context& cx, const std::string& name, const Values& members,
                            const Arguments& arguments) {
  const Span span = arguments.span;
  if (arguments.positional.size() != 1 || !arguments.keywords.empty() || members.empty())
    cx.refuse(Diag::BadCall, span, "'{}' takes the value of one of its members", name);
  if (is_enumerator(cx, arguments.positional[0]))
    cx.unsupported(span, "calling an enumeration with a member");
  const Value wanted = hold(cx, arguments.positional[0]);
  const bool is_plain = is_enumerator(cx, members[0]);
  const auto fits = [&](const Value& member) {
    return compare(cx, BinaryOp::Equal, wanted,
                   is_plain ? attribute(cx, member, "value", span) : member, span);
  };
  Expr is_valid = ir::boolean(false, span);
  for (const Value& member : members) {
    const Expr test = fits(member);
    if (cx.known_integer(test) == 1) return member;
    if (!cx.known(test))
      is_valid = cx.known(is_valid) ? test : ir::binary(BinaryOp::Or, is_valid, test);
  }
  const Value message = text_of(cx, "no member of " + name + " has this value", span);
  cx.emit(ir::only_if(negation(is_valid),
                      cx.collect([&] { emit_raise(cx, {"ValueError"}, message, span); }), span));
  if (!is_plain) return convert(cx, number_of(cx, wanted), ir::int_type());
  Expr chosen = expr_of(cx, members.back());
  for (std::size_t i = members.size() - 1; i-- > 0;)
    chosen = ir::select(fits(members[i]), expr_of(cx, members[i]), chosen, span);
  return chosen;
}

}  // namespace pk2cpp::frontend
