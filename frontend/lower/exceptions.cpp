#include "frontend/lower/exceptions.hpp"

#include <algorithm>

#include "frontend/lower/calls.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/formats.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/whole/proofs.hpp"

namespace pk2cpp::frontend {
namespace {

bool is_builtin_exception(const Value& value) {
  const auto* named = value.as<Named>();
  return named != nullptr && (named->path.ends_with("Error") || named->path == "Exception") &&
         named->path.find('.') == std::string::npos;
}

/// A class of the user's must leave its message to its base.
bool is_plain_exception(Context& cx, const Class& type) {
  if (!type.members.empty() || type.definition->exprs.size() != 1) return false;
  const Override inside(cx.scope, type.scope);
  return type.base != nullptr ? is_plain_exception(cx, *type.base)
                              : is_builtin_exception(lower(cx, type.definition->exprs[0]));
}

std::optional<ir::Module::Exception> exception_of(Context& cx, const Value& type) {
  if (type.entity() != nullptr) return type.entity()->as_exception();
  if (const auto* own = type.as<const Class*>(); own != nullptr && is_plain_exception(cx, **own))
    return ir::Module::Exception{(*own)->definition->text};
  if (type.is("np.linalg.LinAlgError")) return ir::Module::Exception{"numpy.linalg.LinAlgError"};
  if (cx.in_kernel() ? is_builtin_exception(type) : type.as<Named>() != nullptr)
    return ir::Module::Exception{type.as<Named>()->path};
  return std::nullopt;
}

}  // namespace

void emit_raise(Context& cx, const ir::Module::Exception& exception, const Value& message,
                Span span) {
  if (cx.takes_arrays_whole()) {
    return whole::raise_if(cx, ir::boolean(true, span), exception, span, [&](FormatBuilder& text) {
      if (!message.is("None")) text.add_value(message);
    });
  }
  FormatBuilder text(cx, span);
  if (cx.in_kernel()) {
    cx.frame->function.raises = true;
    text.add_field(cx.raising(exception, span));
    text.add_text(": " + exception.name + (message.is("None") ? "" : ": "));
  }
  if (!message.is("None")) text.add_value(message);
  if (cx.in_kernel()) return cx.emit(ir::Evaluate{text.finish(Builtin::Fail)}, span);
  cx.emit(ir::Evaluate{ir::intrinsic(
              Builtin::Raise, {}, span,
              {text_of(cx, exception.name, span), text.finish(Builtin::Format)})},
          span);
}

void lower_raise(Context& cx, const syntax::Stmt& stmt) {
  if (stmt.exprs.size() != 1) cx.unsupported(stmt.span, "this 'raise'");
  const syntax::Expr& raised = stmt.exprs[0];
  const Values parts =
      raised.is(syntax::ExprKind::Call) ? lower_all(cx, raised.parts) : Values{lower(cx, raised)};
  if (parts[0].is("SystemExit")) {
    call(cx, {Named{"sys.exit"}, stmt.span}, {stmt.span, {parts.begin() + 1, parts.end()}});
    return;
  }
  const std::optional<ir::Module::Exception> exception = exception_of(cx, parts[0]);
  if (!exception || parts.size() > 2) cx.unsupported(stmt.span, "this 'raise'");
  emit_raise(cx, *exception, parts.size() > 1 ? parts[1] : none(stmt.span), stmt.span);
}

}  // namespace pk2cpp::frontend
