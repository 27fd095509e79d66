#include "frontend/lower/record_types.hpp"

#include <ranges>
#include "frontend/lower/classes.hpp"

namespace pk2cpp::frontend {
namespace {

class Dtype final : public Entity {
 public:
  explicit Dtype(std::shared_ptr<const RecordType> given) : type(std::move(given)) {}

  std::string description() const override { return fmt::format("the dtype '{}'", type->name); }
  std::string key() const override { return "dtype " + type->key(); }
  std::optional<Type> as_type(Context& /*cx*/) const override { return Type{}; }

  std::shared_ptr<const RecordType> type;
};

}  // namespace

Value as_dtype(std::shared_ptr<const RecordType> dtype, Span span) {
  return make_entity<Dtype>(span, std::move(dtype));
}

std::shared_ptr<const RecordType> record_type_in(const Value& value) {
  const auto* dtype = dynamic_cast<const Dtype*>(value.entity());
  return dtype != nullptr ? dtype->type : nullptr;
}

Type struct_of(Context& cx, const std::shared_ptr<const RecordType>& dtype, Span span) {
  Class& type = implied_class(cx, "struct " + dtype->key(), dtype->name, Class::Form::Record,
                              dtype->field_names(), span);
  type.dtype = dtype;
  Type whole = instance_type(cx, type, "", TypeKind::Struct);
  for (const RecordType::Field& field : dtype->fields) {
    Type held = field.nested ? struct_of(cx, field.nested, span) : field.number;
    if (held.is_half()) held = ir::half_bits_type();
    for (const auto length : std::views::reverse(field.shape))
      held = ir::FixedListType{held, length};
    Instance& instance = cx.instance(whole);
    instance.fields[instance.add_field(field.name)].inference.add(held, span);
  }
  return whole;
}

}  // namespace pk2cpp::frontend
