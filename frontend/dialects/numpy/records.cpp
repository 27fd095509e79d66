#include "frontend/dialects/numpy/records.hpp"

#include <algorithm>

#include "frontend/dialects/common/arrays.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/record_arrays.hpp"
#include "frontend/lower/record_types.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/subscripts.hpp"

namespace pk2cpp::frontend::numpy {
namespace {

using SharedRecordType = std::shared_ptr<const RecordType>;

SharedRecordType read_record_type(Context& cx, const Value& value, const std::string& name);

RecordType::Field read_field(Context& cx, const Value& given, const std::string& owner) {
  const std::optional<Values> parts = items_of(cx, given);
  const std::optional<std::string> name = parts && (parts->size() == 2 || parts->size() == 3)
                                              ? cx.known_text((*parts)[0])
                                              : std::nullopt;
  if (!name || name->empty())
    cx.refuse(Diag::NotConstant, given.span,
              "a field of a dtype must be written out, as a name, a type and perhaps a shape");
  RecordType::Field field{*name, {}, read_record_type(cx, (*parts)[1], owner + "_" + *name)};
  if (!field.nested) field.number = common::named_dtype(cx, (*parts)[1]).value_or(ir::float_type());
  if (!field.nested && !field.number.is_half()) field.number = Type::number(field.number.scalar());
  for (const Expr& extent :
       parts->size() == 3 ? common::extents_of(cx, parts->back()) : std::vector<Expr>{}) {
    const Integer length = cx.known_integer(extent).value_or(0);
    if (length < 1 || length > INT32_MAX)
      cx.refuse(Diag::NotConstant, extent.span(), "a field's length must be a positive constant");
    field.shape.push_back(static_cast<int>(length));
  }
  return field;
}

/// Null unless it is a structured dtype, or a list of fields.
SharedRecordType read_record_type(Context& cx, const Value& value, const std::string& name) {
  if (SharedRecordType made = record_type_in(value)) return made;
  if (value.is("{}")) cx.unsupported(value.span, "a dtype that is no list of fields");
  if (!value.is("tuple") && !value.is(TypeKind::List) && !value.is(TypeKind::FixedList))
    return nullptr;
  const std::optional<Values> items = items_of(cx, value);
  if (!items || items->empty())
    cx.refuse(Diag::NotConstant, value.span, "the fields of a dtype must be constants");
  RecordType type{name};
  for (const Value& item : *items) {
    const RecordType::Field field = read_field(cx, item, name);
    if (std::ranges::count(type.fields, field.name, &RecordType::Field::name) > 0)
      cx.refuse(Diag::BadCall, item.span, "the field '{}' comes twice", field.name);
    type.fields.push_back(field);
  }
  return std::make_shared<RecordType>(std::move(type));
}

/// Padding makes no difference, since nothing in a translated file can see it.
Value make_dtype(Invocation& call) {
  const Value given = call.bind({"dtype", "align"}, 1)[0];
  const syntax::Stmt* stmt = call.cx.frame->statement;
  const bool is_named =
      stmt != nullptr && stmt->is_assignment() && stmt->exprs[0].is(syntax::ExprKind::Name);
  if (SharedRecordType type =
          read_record_type(call.cx, given, is_named ? stmt->exprs[0].text : "Record"))
    return as_dtype(std::move(type), call.span());
  const Type number = common::named_dtype(call.cx, given).value_or(ir::float_type());
  return {common::dtype_name(number), call.span()};
}

/// `function` is np.zeros or its kin.
Value new_records(Context& cx, const Value& function, const SharedRecordType& type,
                  const Values& shape) {
  const Span span = function.span;
  Values fields;
  for (const RecordType::Field& field : type->fields) {
    Values extents = shape;
    for (const int length : field.shape) extents.emplace_back(ir::integer(length, span));
    fields.push_back(
        field.nested
            ? new_records(cx, function, field.nested, extents)
            : call(
                  cx, function,
                  {span, {tuple_of(cx, extents, span), {common::dtype_name(field.number), span}}}));
  }
  return make_record_array(cx, type, shape.size(), fields, span);
}

Value new_records(Invocation& call, const SharedRecordType& type, const Value& shape) {
  Values extents;
  for (const Expr& extent : common::extents_of(call.cx, shape))
    extents.emplace_back(hold(call.cx, extent, "length"));
  if (extents.empty()) call.cx.unsupported(shape.span, "a structured array with no axis");
  return new_records(call.cx,
                     {Named{call.name().starts_with("ones") ? "np.ones" : "np.zeros"}, call.span()},
                     type, extents);
}

Value records_from(Invocation& call, const SharedRecordType& type, const Value& given) {
  Context& cx = call.cx;
  const Value rows = given.is(TypeKind::List) && given.as<Expr>()->as<ir::Aggregate>() != nullptr
                         ? Value(Named{"tuple", *items_of(cx, given)}, given.span)
                         : hold(cx, given);
  if (!rows.is("tuple") && !rows.is(TypeKind::List))
    cx.unsupported(given.span, "a structured array that is made of anything but a list of tuples");
  Value array = new_records(call, type, length_of(cx, rows));
  if (rows.is("tuple")) {
    Integer position = 0;
    for (const Value& row : rows.arguments())
      store_records(cx, subscript(cx, array, {ir::integer(position++, row.span)}, row.span), row,
                    row.span);
    return array;
  }
  for_each_position(cx, {length_of(cx, rows)}, given.span, [&](const Indices& at) {
    store_records(cx, subscript(cx, array, {at[0]}, given.span),
                  subscript(cx, rows, {at[0]}, given.span), given.span);
  });
  return array;
}

/// Nothing if the call is not about records.
std::optional<Value> make_records(Invocation& call) {
  Context& cx = call.cx;
  const Values& positional = call.arguments.positional;
  if (positional.empty() || cx.in_kernel() || cx.declaring) return std::nullopt;
  Invocation rest = call;
  const Value dtype = positional.size() > 1 ? positional[1] : rest.take("dtype");
  if (is_record_array(cx, positional[0])) {
    Value model = hold(cx, call.variadic(1, 1)[0]);
    if (call.name() == "asarray") return model;
    if (!call.name().ends_with("_like")) return copy_of_records(cx, model, call.span());
    return new_records(call, record_type_in(attribute(cx, model, "dtype", call.span())),
                       attribute(cx, model, "shape", call.span()));
  }
  const SharedRecordType type = read_record_type(cx, dtype, "Record");
  if (!type || call.name().ends_with("_like")) return std::nullopt;
  const Value first = call.bind({"shape", "dtype"}, 2)[0];
  return call.name().ends_with("array") ? records_from(call, type, first)
                                        : new_records(call, type, first);
}

}  // namespace

void add_records(Catalogue& catalogue) {
  catalogue.add({"np.dtype"}, Where::Anywhere, make_dtype);
  catalogue.add({"records.copy"}, Where::Anywhere, [](Invocation& call) {
    const Value& records = call.callee.arguments[0];
    call.variadic(0, records.as<Expr>() != nullptr ? 1 : 0);
    return copy_of_records(call.cx, records, call.span());
  });
  for (const char* path : {"np.zeros", "np.empty", "np.ones", "np.zeros_like", "np.empty_like",
                           "np.ones_like", "np.array", "np.asarray", "np.copy"}) {
    Catalogue::Handler& handler = catalogue.entry(path).handler;
    handler = [of_numbers = handler](Invocation& call) {
      const std::optional<Value> records = make_records(call);
      return records ? *records : of_numbers(call);
    };
  }
}

}  // namespace pk2cpp::frontend::numpy
