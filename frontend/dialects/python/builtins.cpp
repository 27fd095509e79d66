#include "frontend/dialects/python/builtins.hpp"

#include "frontend/lower/assignments.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/library.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/subscripts.hpp"

namespace pk2cpp::frontend::python {
namespace {

std::vector<Expr> exprs_of(const Values& values) {
  std::vector<Expr> exprs;
  for (const Value& value : values) exprs.push_back(*value.as<Expr>());
  return exprs;
}

Value length(Invocation& call) {
  const Value container = call.variadic(1, 1)[0];
  if (container.is("range"))
    return call.result(Builtin::RangeLength, ir::int_type(), exprs_of(container.arguments()));
  const bool writes = has_side_effects(container);
  return length_of(call.cx, writes ? hold(call.cx, container) : container);
}

/// list(x), tuple(x) and x.copy()
Value copy_items(Invocation& call) {
  Context& cx = call.cx;
  const Value source = call.variadic(1, 1)[0];
  const bool to_tuple = call.name() == "tuple";
  if (!to_tuple && !cx.in_kernel()) {
    if (source.is("range"))
      return call.result(Builtin::ListOfRange, ir::ListType{ir::int_type()},
                         exprs_of(source.arguments()));
    if (source.is(TypeKind::List))
      return subscript(cx, source, {call.result(Builtin::Slice, {})}, call.span());
    if (source.is(TypeKind::Array) && source.as<Expr>()->type().rank() == 1 &&
        !source.as<Expr>()->type().element().is_half()) {
      return call.result(Builtin::ToList,
                         ir::ListType{Type::number(source.as<Expr>()->type().scalar())},
                         {*source.as<Expr>()});
    }
  }
  const std::optional<Values> items = items_of(cx, source);
  if (!items) cx.unsupported(call.span(), fmt::format("{}() of {}", call.name(), describe(source)));
  return to_tuple ? tuple_of(cx, *items, call.span()) : list_of(cx, *items, call.span());
}

Value append(Invocation& call) {
  Context& cx = call.cx;
  const Values& values = call.variadic(2, 2);
  const Expr list = *values[0].as<Expr>();
  const Expr item = expr_of(cx, values[1]);
  const Type type = widen(cx, list, ir::ListType{item.type()});
  return call.perform(Builtin::Append, {{list.operation(), type, list.span(), list.operands()},
                                        convert(cx, item, type.element())});
}

Value super(Invocation& call) {
  call.variadic(0, 0);
  const Scope& scope = *call.cx.scope;
  if (!scope.self || scope.owner == nullptr)
    call.cx.unsupported(call.span(), "super() outside a method");
  if (const Entity* self = scope.self->entity()) {
    if (std::optional<Value> bases = self->as_super(call.cx, call.span())) return *bases;
    call.cx.unsupported(call.span(), "super() in this method");
  }
  return {Named{"super", {{scope.owner, call.span()}, *scope.self}}, call.span()};
}

Value exit(Invocation& call) {
  const Value status = call.bind({"status"}, 0)[0];
  if (status.is(TypeKind::String))
    return call.perform(Builtin::Raise,
                        {text_of(call.cx, "SystemExit", call.span()), *status.as<Expr>()});
  return call.perform(Builtin::Exit,
                      {status.is("None") ? ir::integer(0, call.span())
                                         : integer_of(call.cx, status, "an exit status")});
}

}  // namespace

void add_builtins(Catalogue& catalogue) {
  using enum Where;
  catalogue.add_members({TypeKind::FixedList, TypeKind::List}, {"list"});
  catalogue.add_decorators({"property", "staticmethod", "classmethod"}, Decorator::Function);
  catalogue.add_decorators({"functools.cache", "functools.lru_cache"}, Decorator::Cache);
  catalogue.add({"len"}, Anywhere, length);
  catalogue.add({"list", "tuple", "list.copy"}, Anywhere, copy_items);
  catalogue.add({"list.append"}, Host, append);
  catalogue.add({"super"}, Anywhere, super);
  catalogue.add({"object.__init__"}, Anywhere,
                [](Invocation& call) { return none((call.variadic(0, 0), call.span())); });
  catalogue.add({"exit", "sys.exit"}, Host, exit);
  catalogue.add({"time.time", "time.perf_counter", "time.monotonic"}, Host, [](Invocation& call) {
    call.variadic(0, 0);
    return call.result(Builtin::Clock, ir::float_type());
  });
  // These are defined, so using one is unsupported rather than a misspelling.
  catalogue.add_names("", {"ArithmeticError",
                           "AssertionError",
                           "AttributeError",
                           "BaseException",
                           "Ellipsis",
                           "Exception",
                           "FileNotFoundError",
                           "ImportError",
                           "IndexError",
                           "KeyError",
                           "LookupError",
                           "MemoryError",
                           "NameError",
                           "NotImplemented",
                           "NotImplementedError",
                           "OSError",
                           "OverflowError",
                           "RuntimeError",
                           "StopIteration",
                           "SystemExit",
                           "TypeError",
                           "ValueError",
                           "ZeroDivisionError",
                           "__doc__",
                           "__file__",
                           "__import__",
                           "ascii",
                           "bin",
                           "breakpoint",
                           "bytearray",
                           "bytes",
                           "callable",
                           "chr",
                           "compile",
                           "delattr",
                           "dict",
                           "dir",
                           "eval",
                           "exec",
                           "filter",
                           "format",
                           "frozenset",
                           "getattr",
                           "globals",
                           "hasattr",
                           "hash",
                           "help",
                           "hex",
                           "id",
                           "input",
                           "isinstance",
                           "issubclass",
                           "iter",
                           "locals",
                           "map",
                           "memoryview",
                           "next",
                           "object",
                           "oct",
                           "open",
                           "ord",
                           "quit",
                           "set",
                           "setattr",
                           "slice",
                           "sorted",
                           "type",
                           "vars"});
}

}  // namespace pk2cpp::frontend::python
