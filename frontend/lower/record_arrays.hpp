// NumPy's structured arrays. Each field of one is an array of its own, and a "record" is the array
// with some indices, so it takes no room and shares the array's memory.
//
// The array is an Entity if Python or C++ gives it to a kernel. In a program it is an object.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

/// One record, in its array or as a copy.
bool is_record(Context& cx, const Value& value);

/// An array of records, or a part of one.
bool is_record_array(Context& cx, const Value& value);

/// By indices, or by the name of a field.
Value subscript_records(Context& cx, const Value& records, const Values& indices, Span span);
Value record_attribute(Context& cx, const Value& records, const std::string& name, Span span);
Values fields_of_records(Context& cx, const Value& records);

/// From other records or a tuple, field by field in order.
void store_records(Context& cx, const Value& records, const Value& source, Span span);

/// Whether it is a field of a program's records or of a copy, whose type no store changes.
bool is_field_of_records(Context& cx, const Expr& place);

Value copy_of_records(Context& cx, const Value& records, Span span);

/// A program's array of that rank, with an array or such an object for each field.
Expr make_record_array(Context& cx, const std::shared_ptr<const RecordType>& dtype,
                       std::size_t rank, const Values& fields, Span span);

// What tells a "record" from others like it at run time: its indices, and in a program its array.

/// As a tuple.
Value parts_of_record(Context& cx, const Value& record);
Value record_from_parts(const Value& like, const Values& parts);

/// The same record, whatever is assigned from now on.
Value pinned_record(Context& cx, const Value& record);

}  // namespace pk2cpp::frontend
