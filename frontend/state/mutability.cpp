#include "frontend/state/mutability.hpp"
#include "frontend/syntax/limits.hpp"

#include <algorithm>

namespace pk2cpp::frontend {
namespace {

bool is_mutable_record(Context& cx, const Type& type, int depth) {
  if (type.is(TypeKind::FixedList) || type.is(TypeKind::Philox) || depth > limits::call_depth)
    return true;
  if (const ForeignTypes* foreign = cx.foreign(type)) return foreign->is_changed(cx, type);
  if (type.is(TypeKind::Struct)) {
    if (cx.knowledge.habits.reinitialises || cx.instance(type).type->form == Class::Form::Record)
      return true;
    auto& fields = cx.instance(type).fields;
    return std::any_of(fields.begin(), fields.end(), [&](Instance::Field& field) {
      const Type* inner = field.inference.current();
      return cx.knowledge.habits.mutated_fields.contains(field.name) ||
             (inner != nullptr && is_mutable_record(cx, *inner, depth + 1));
    });
  }
  return type.is(TypeKind::Tuple) && std::ranges::any_of(type.items(), [&](const Type& item) {
           return is_mutable_record(cx, item, depth + 1);
         });
}

}  // namespace

bool is_mutable(Context& cx, const Type& type) { return is_mutable_record(cx, type, 0); }

}  // namespace pk2cpp::frontend
