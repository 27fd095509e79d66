#include "frontend/lower/library.hpp"

#include <algorithm>

#include "frontend/lower/elements.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/whole/broadcasting.hpp"

namespace pk2cpp::frontend {

namespace {

Value apply_to_elements(const Invocation& call, const Catalogue::Handler& handler) {
  Values operands = call.arguments.positional;
  std::erase_if(operands, [](const Value& value) { return value.is("None"); });
  Invocation pattern = call;
  for (auto& keyword : pattern.arguments.keywords) keyword.second = hold(call.cx, keyword.second);
  return map_elements(call.cx, operands, call.span(), [pattern, handler](const Values& numbers) {
    Invocation each = pattern;
    auto next = numbers.begin();
    for (Value& value : each.arguments.positional) {
      if (!value.is("None")) value = *next++;
    }
    return handler(each);
  });
}

}  // namespace

Values Invocation::bind(std::initializer_list<std::string_view> parameters,
                        std::size_t required) const {
  const Diag kind = cx.in_kernel() ? Diag::BadCall : Diag::Unsupported;
  if (arguments.positional.size() > parameters.size())
    cx.refuse(kind, arguments.positional[parameters.size()].span, "too many arguments for '{}'",
              name());
  std::vector<std::optional<Value>> given(arguments.positional.begin(), arguments.positional.end());
  given.resize(parameters.size());
  for (const auto& [keyword, value] : arguments.keywords) {
    const auto position = static_cast<std::size_t>(
        std::find(parameters.begin(), parameters.end(), keyword) - parameters.begin());
    if (position == given.size() || given[position])
      cx.refuse(kind, value.span, "the argument '{}' of '{}' is not supported here", keyword,
                name());
    given[position] = value;
  }
  Values values;
  for (const std::optional<Value>& value : given) {
    if (!value && values.size() < required)
      cx.refuse(kind, span(), "'{}' needs its argument '{}'", name(),
                parameters.begin()[values.size()]);
    values.push_back(value.value_or(none(span())));
  }
  return values;
}

const Values& Invocation::variadic(std::size_t least, std::size_t most) const {
  const Diag kind = cx.in_kernel() ? Diag::BadCall : Diag::Unsupported;
  if (!arguments.keywords.empty())
    cx.refuse(kind, arguments.keywords[0].second.span,
              "the argument '{}' of '{}' is not supported here", arguments.keywords[0].first,
              name());
  const std::size_t count = arguments.positional.size();
  if (count < least || count > most)
    cx.refuse(kind, span(), "too {} arguments for '{}'", count < least ? "few" : "many", name());
  return arguments.positional;
}

Value Invocation::take(std::string_view keyword) {
  auto& keywords = arguments.keywords;
  const auto found = std::find_if(keywords.begin(), keywords.end(),
                                  [&](const auto& entry) { return entry.first == keyword; });
  if (found == keywords.end()) return none(span());
  Value value = std::move(found->second);
  keywords.erase(found);
  return value;
}

Value Invocation::perform(Builtin builtin, std::vector<Expr> operands) const {
  cx.emit(ir::Evaluate{result(builtin, {}, std::move(operands))}, span());
  return none(span());
}

Value library_member(Context& cx, const Named& owner, const std::string& name, Span span) {
  if (std::optional<Value> own = cx.language().ask(&Dialect::attribute, cx, owner, name, span))
    return *own;
  const Value member(Named{owner.path + "." + name}, span);
  const std::optional<double> constant = cx.catalogue().entry_of(member).constant;
  return constant ? ir::constant(*constant, ir::float_type(), span) : member;
}

Value builtin_member(Context& cx, const Expr& object, const std::string& name, Span span) {
  const Catalogue::Members members = cx.catalogue().members_of(
      object.type().is_small_array() ? Type::view(Scalar::Bool, 1) : object.type());
  if (members.attributes != nullptr) {
    if (std::optional<Value> found = members.attributes(cx, object, name, span)) return *found;
  }
  const std::string prefix = members.prefix + ".";
  if (cx.catalogue().contains(prefix + name)) return {Named{prefix + name, {object}}, span};
  cx.refuse(cx.in_kernel() ? Diag::UnknownAttribute : Diag::Unsupported, span,
            "{} has no attribute '{}' that pk2cpp supports{}", ir::to_string(object.type()), name,
            suggestion(name, cx.catalogue().names_under(prefix)));
}

Value call_library(Context& cx, const Named& callee, Arguments arguments) {
  const Catalogue::Entry* entry = cx.catalogue().find(callee.path);
  Invocation invocation{cx, callee, std::move(arguments)};
  const bool takes_whole = entry != nullptr && entry->in_array_function && cx.takes_arrays_whole();
  if (!callee.arguments.empty() &&
      (callee.arguments[0].as<Expr>() != nullptr || is_deferred(callee.arguments[0]))) {
    Values& positional = invocation.arguments.positional;
    positional.insert(positional.begin(), callee.arguments[0]);
  }
  if (takes_whole) return entry->in_array_function(invocation);
  if (entry == nullptr || !entry->handler) {
    const std::string prefix = callee.path.substr(0, callee.path.rfind('.') + 1);
    const std::string hint =
        entry == nullptr ? suggestion(invocation.name(), cx.catalogue().names_under(prefix)) : "";
    if (hint.empty() || !cx.in_kernel() || cx.catalogue().is_in_vast_library(callee.path))
      cx.unsupported(invocation.span(), describe({callee, invocation.span()}));
    cx.refuse(Diag::UnknownAttribute, invocation.span(), "there is no '{}'{}", callee.path, hint);
  }
  if (entry->where == Where::Host && cx.in_kernel())
    cx.unsupported(invocation.span(), fmt::format("'{}'", callee.path));
  if (entry->where == Where::Kernel && !cx.in_kernel())
    cx.unsupported(invocation.span(), fmt::format("'{}'", callee.path));
  return call_handler(invocation, *entry);
}

Value call_handler(Invocation& call, const Catalogue::Entry& entry) {
  Context& cx = call.cx;
  const auto is_array = [&](const Value& value) {
    return call.callee.path == "abs" ? is_kernel_array(value) : is_array_like(cx, value);
  };
  if (!entry.is_elementwise || !(cx.in_kernel() || cx.declaring)) return entry.handler(call);
  const Values operands = call.arguments.positional;
  if (std::ranges::any_of(operands, is_array)) return apply_to_elements(call, entry.handler);
  const Value result = entry.handler(call);
  const auto is_number = [](const Value& value) { return value.is(TypeKind::Number); };
  return cx.takes_arrays_whole() && is_number(result) && std::ranges::all_of(operands, is_number)
             ? whole::narrowed(cx, *result.as<Expr>(), operands)
             : result;
}

}  // namespace pk2cpp::frontend
