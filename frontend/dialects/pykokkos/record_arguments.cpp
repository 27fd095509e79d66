#include "frontend/dialects/pykokkos/record_arguments.hpp"

#include <algorithm>

#include "frontend/lower/bindings.hpp"
#include "frontend/lower/captures.hpp"
#include "frontend/lower/record_types.hpp"
#include "frontend/syntax/limits.hpp"

namespace pk2cpp::frontend::pykokkos {
namespace {

/// The launcher's parameters for the fields of one argument.
struct Columns {
  Frame* launcher;
  std::string key;
  std::map<std::vector<std::size_t>, Cell*> cells = {};
};

/// The records of an argument, or those that are nested in them.
class GivenRecords final : public Entity {
 public:
  GivenRecords(std::shared_ptr<Columns> columns, ir::Symbol::Column place, std::string name,
               std::shared_ptr<const RecordType> dtype, std::vector<int> shape)
      : columns_(std::move(columns)),
        place_(std::move(place)),
        name_(std::move(name)),
        dtype_(std::move(dtype)),
        shape_(std::move(shape)) {}

  std::string description() const override { return fmt::format("the records of '{}'", name_); }
  std::string key() const override { return columns_->key + name_; }
  std::vector<std::string> field_names() const override { return dtype_->field_names(); }
  std::optional<std::size_t> record_rank() const override { return shape_.size(); }

  std::optional<Value> subscript(Context& cx, const Values& indices, Span span) const override {
    const auto field =
        std::ranges::find(dtype_->fields, cx.known_text(indices[0]), &RecordType::Field::name);
    ir::Symbol::Column place = place_;
    place.fields.push_back(field - dtype_->fields.begin());
    std::vector<int> shape = shape_;
    shape.insert(shape.end(), field->shape.begin(), field->shape.end());
    if (shape.size() > limits::rank)
      cx.refuse(Diag::Limit, span, "a view has at most {} dimensions", limits::rank);
    const std::string name = name_ + "_" + field->name;
    if (field->nested)
      return make_entity<GivenRecords>(span, columns_, place, name, field->nested, shape);

    ir::ViewType type{field->number.is_half() ? ir::half_bits_type() : field->number,
                      static_cast<int>(shape.size())};
    std::ranges::transform(shape, type.extents.begin(), ir::as_short_extent);
    Cell*& cell = columns_->cells[place.fields];
    if (cell == nullptr) {
      const SymbolId symbol = cx.module.add({name, type, cx.module[place.records].span});
      cx.module[symbol].column = place;
      columns_->launcher->function.parameters.push_back(symbol);
      cell = &cx.round.add_cell({fmt::format("{}#{}", columns_->key, columns_->cells.size()),
                                 symbol, columns_->launcher});
    }
    return reach(cx, {cell, {}, type}, span);
  }

 private:
  std::shared_ptr<Columns> columns_;
  ir::Symbol::Column place_;
  std::string name_;
  std::shared_ptr<const RecordType> dtype_;
  std::vector<int> shape_;  // With 0 for each axis of the view itself.
};

}  // namespace

bool is_view_of_records(const Context& cx, const Type& type) {
  return type.is(TypeKind::View) && type.element().is(TypeKind::Struct) &&
         cx.instance(type.element()).type->dtype != nullptr;
}

void receive_records(Context& cx, const syntax::Parameter& parameter, const Type& view) {
  const std::shared_ptr<const RecordType> dtype = cx.instance(view.element()).type->dtype;
  const Span span = parameter.span;
  const SymbolId symbol =
      cx.module.add({parameter.name, view.with_parts({struct_of(cx, dtype, span)}), span});
  cx.frame->function.parameters.push_back(symbol);
  const auto columns = std::make_shared<Columns>(
      Columns{cx.frame, fmt::format("records {}:{}:", cx.scope->id, parameter.name)});
  bind_name(cx, parameter.name,
            make_entity<GivenRecords>(span, columns, ir::Symbol::Column{symbol, {}}, parameter.name,
                                      dtype, std::vector<int>(view.rank())),
            span);
}

}  // namespace pk2cpp::frontend::pykokkos
