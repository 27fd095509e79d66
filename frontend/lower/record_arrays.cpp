#include "frontend/lower/record_arrays.hpp"

#include <algorithm>

#include "frontend/lower/aliasing.hpp"
#include "frontend/lower/assignments.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/classes.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/record_types.hpp"
#include "frontend/lower/records.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/subscripts.hpp"
#include "ir/text.hpp"

namespace pk2cpp::frontend {
namespace {

const Value& array_behind(const Value& records) {
  return records.is("record") ? records.arguments()[0] : records;
}

Values indices_in(const Value& records) {
  return records.is("record") ? Values(records.arguments().begin() + 1, records.arguments().end())
                              : Values{};
}

/// How many indices it still takes, if it is a record or an array of them.
std::optional<std::size_t> free_rank(Context& cx, const Value& value) {
  const Value& array = array_behind(value);
  std::optional<std::size_t> rank =
      array.entity() != nullptr ? array.entity()->record_rank() : std::nullopt;
  if (const Class* type = class_of(cx, array); type != nullptr && type->is_of_records())
    rank = type->rank;
  return rank ? std::optional(*rank - indices_in(value).size()) : std::nullopt;
}

std::vector<std::string> names_of_fields(Context& cx, const Value& records) {
  const Value& array = array_behind(records);
  if (array.entity() != nullptr) return array.entity()->field_names();
  std::vector<std::string> names;
  for (const Class::DeclaredField& field : class_of(cx, array)->declared)
    names.push_back(field.name);
  return names;
}

Value field_of_records(Context& cx, const Value& records, const std::string& name, Span span) {
  const Value& array = array_behind(records);
  const Value field = array.entity() != nullptr
                          ? *array.entity()->subscript(cx, {text_of(cx, name, span)}, span)
                          : object_attribute(cx, array, name, span);
  const Values indices = indices_in(records);
  return indices.empty() ? field : subscript(cx, field, indices, span);
}

Values shape_of_records(Context& cx, const Value& records, Span span) {
  const Value first = field_of_records(cx, records, names_of_fields(cx, records)[0], span);
  const std::size_t rank = *free_rank(cx, records);
  if (rank == 0) return {};
  Values shape = *items_of(cx, attribute(cx, first, "shape", span));
  shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(rank), shape.end());
  return shape;
}

Value held_records(Context& cx, const Value& records) {
  return records.is("record") ? pinned_record(cx, records) : hold(cx, records);
}

/// A program's part of an array, which shares the same part of each field.
Value slice_records(Context& cx, const Value& given, const Values& subscripts, Span span) {
  Values held = {held_records(cx, given)};
  for (const Value& subscript : subscripts) held.push_back(hold(cx, subscript));
  Values fields;
  for (const Value& field : fields_of_records(cx, held[0]))
    fields.push_back(subscript(cx, field, {held.begin() + 1, held.end()}, span));
  const auto removed = std::ranges::count_if(
      subscripts, [&](const Value& each) { return acts_as_number(cx, each); });
  return make_record_array(cx, class_of(cx, array_behind(given))->dtype,
                           *free_rank(cx, given) - removed, fields, span);
}

/// What a field is to be given, safe from the stores into the others.
Value held_source(Context& cx, const Value& source) {
  if (!cx.in_kernel()) return hold(cx, source);
  return is_array_like(cx, source)
             ? cx.temporary("field", small_array_of(cx, shaped_elements_of(cx, source)))
             : cx.temporary("field", number_of(cx, source));
}

/// The numbers and arrays of records, with those of nested ones, and what each is to be given.
void pair_fields(Context& cx, const Value& target, const Value& source, Values& places,
                 Values& values) {
  if (!free_rank(cx, target)) {
    places.push_back(target);
    values.push_back(held_source(cx, source));
    return;
  }
  const Values fields = fields_of_records(cx, target);
  const std::optional<Values> items =
      free_rank(cx, source)         ? fields_of_records(cx, source)
      : source.is(TypeKind::Number) ? Values(fields.size(), hold(cx, source))
      : source.is(TypeKind::Tuple) || source.is("tuple") || is_named_tuple(cx, source)
          ? items_of(cx, source)
          : std::nullopt;
  if (!items || items->size() != fields.size())
    cx.refuse(Diag::TypeMismatch, source.span,
              "a record of {} fields takes a record or a tuple of as many, but this is {}",
              fields.size(), describe(source));
  for (std::size_t i = 0; i < fields.size(); ++i)
    pair_fields(cx, fields[i], (*items)[i], places, values);
}

}  // namespace

bool is_record(Context& cx, const Value& value) { return free_rank(cx, value) == 0U; }

bool is_record_array(Context& cx, const Value& value) { return free_rank(cx, value) > 0U; }

Value subscript_records(Context& cx, const Value& records, const Values& indices, Span span) {
  if (const auto name = indices.size() == 1 ? cx.known_text(indices[0]) : std::nullopt) {
    const std::vector<std::string> names = names_of_fields(cx, records);
    if (std::ranges::count(names, *name) == 0)
      cx.refuse(Diag::UnknownAttribute, indices[0].span,
                "these records have no field '{}', but only {}", *name, separated(names, ", "));
    return field_of_records(cx, records, *name, span);
  }
  if (indices.size() > *free_rank(cx, records))
    cx.refuse(Diag::RankMismatch, span,
              "these records take {} more indices, or else the name of a field",
              *free_rank(cx, records));
  Values parts = indices_in(records);
  parts.insert(parts.begin(), array_behind(records));
  for (const Value& index : indices) {
    if (index.as<Expr>() != nullptr && index.as<Expr>()->is(Builtin::Slice) && !cx.in_kernel())
      return slice_records(cx, records, indices, span);
    if (!acts_as_number(cx, index) || number_of(cx, index).type().is(Scalar::Bool))
      cx.unsupported(index.span, "anything but an integer as the index of a record");
    parts.emplace_back(integer_of(cx, index, "an index"));
  }
  return {Named{"record", std::move(parts)}, span};
}

Value record_attribute(Context& cx, const Value& records, const std::string& name, Span span) {
  if (name == "copy") return {Named{"records.copy", {records}}, span};
  if (name == "ndim") return ir::integer(*free_rank(cx, records), span);
  if (name == "shape") return tuple_of(cx, shape_of_records(cx, records, span), span);
  const Value& array = array_behind(records);
  const std::vector<std::string> names = names_of_fields(cx, records);
  if (name == "size") {
    Expr size = ir::integer(1, span);
    for (const Value& extent : shape_of_records(cx, records, span))
      size = arithmetic(cx, BinaryOp::Multiply, size, *extent.as<Expr>(), span);
    return size;
  }
  const Class* type = class_of(cx, array);
  if (name == "dtype" && type != nullptr && type->dtype) return as_dtype(type->dtype, span);
  // Only the interpreter knows whether it is a recarray, whose fields are attributes too.
  const std::optional<Value> own =
      array.entity() != nullptr ? array.entity()->attribute(cx, name, span) : std::nullopt;
  if (own && !records.is("record")) return *own;
  if (!own || std::ranges::count(names, name) == 0)
    cx.unsupported(span, fmt::format("the attribute '{}' of records", name));
  return field_of_records(cx, records, name, span);
}

Values fields_of_records(Context& cx, const Value& records) {
  const Value held = held_records(cx, records);
  Values fields;
  for (const std::string& name : names_of_fields(cx, records))
    fields.push_back(field_of_records(cx, held, name, records.span));
  return fields;
}

void store_records(Context& cx, const Value& records, const Value& source, Span span) {
  Values places;
  Values values;
  pair_fields(cx, records, source, places, values);
  for (std::size_t i = 0; i < places.size(); ++i)
    store(cx, expr_of(cx, places[i]), values[i], span);
}

bool is_field_of_records(Context& cx, const Expr& place) {
  const Class* owner = place.as<ir::Field>() != nullptr ? class_of(cx, place[0]) : nullptr;
  return owner != nullptr && owner->is_of_records();
}

Value copy_of_records(Context& cx, const Value& records, Span span) {
  const std::size_t rank = *free_rank(cx, records);
  if (rank > 0 && cx.in_kernel()) cx.unsupported(span, "a copy of several records");
  Values fields = fields_of_records(cx, records);
  for (Value& field : fields) {
    if (!field.is(TypeKind::Number))
      field = expr_of(cx, call(cx, attribute(cx, field, "copy", span), {span}));
  }
  if (rank > 0)
    return make_record_array(cx, class_of(cx, array_behind(records))->dtype, rank, fields, span);
  const std::vector<std::string> names = names_of_fields(cx, records);
  return object_of_fields(cx,
                          implied_class(cx, "record " + separated(names, " "), "Record",
                                        Class::Form::Record, names, span),
                          fields, span);
}

Expr make_record_array(Context& cx, const std::shared_ptr<const RecordType>& dtype,
                       std::size_t rank, const Values& fields, Span span) {
  Class& type =
      implied_class(cx, fmt::format("array {} {}", rank, dtype->key()), dtype->name + "_array",
                    Class::Form::RecordArray, dtype->field_names(), span);
  type.dtype = dtype;
  type.rank = rank;
  return object_of_fields(cx, type, fields, span);
}

Value parts_of_record(Context& cx, const Value& record) {
  Values parts;
  for_each_expr(record, [&](const Expr& part) { parts.emplace_back(part); });
  return tuple_of(cx, parts, record.span);
}

Value record_from_parts(const Value& like, const Values& parts) {
  Values all = parts;
  if (like.arguments()[0].as<Expr>() == nullptr) all.insert(all.begin(), like.arguments()[0]);
  return {Named{"record", std::move(all)}, like.span};
}

Value pinned_record(Context& cx, const Value& record) {
  Values parts;
  for_each_expr(record, [&](const Expr& part) { parts.emplace_back(pinned(cx, part)); });
  return record_from_parts(record, parts);
}

}  // namespace pk2cpp::frontend
