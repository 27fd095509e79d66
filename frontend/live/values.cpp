// What each kind of live object stands for.
#include <algorithm>

#include "frontend/live/world.hpp"
#include "frontend/lower/annotations.hpp"
#include "frontend/lower/bindings.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/captures.hpp"
#include "frontend/lower/classes.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/enumerations.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/library.hpp"
#include "frontend/lower/names.hpp"
#include "frontend/lower/records.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/whole/array.hpp"
#include "frontend/syntax/limits.hpp"

namespace pk2cpp::frontend::live {
namespace {

constexpr int most_items = 256;  // As for a tuple that is written out.

bool lists(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

/// A kernel is specialised only for those that it goes on to want.
Type with_lengths(const Type& type, const Memory& memory, std::size_t axis) {
  if (type.is(TypeKind::List)) {
    const int length = ir::as_short_extent(memory.extents.at(axis));
    return ir::ListType{with_lengths(type.element(), memory, axis + 1),
                        length != 0 ? std::optional(length) : std::nullopt};
  }
  ir::ShortExtents extents = {};
  std::ranges::transform(memory.extents, extents.begin(), ir::as_short_extent);
  return type.with_extents(extents);
}

}  // namespace

Value World::data(ObjectId id, const Reading& reading) {
  const Object& object = interpreter_[id];
  Type type = object.type;
  const bool is_number = type.is(TypeKind::Number);
  cx_.knowledge.has_integer_enumerations |= lists(object.switches, "integers");
  const bool freezes_integers = freezing_ == Freezing::Integers && !reading.variable;
  if (is_number && (reading.constant || (freezes_integers && type.scalar() < Scalar::Float32))) {
    interpreter_.freeze(id);
    Expr constant(ir::Constant{object.value}, type, reading.span);
    if (!reading.name.empty() && !type.is(Scalar::Bool)) {
      const auto [named, added] = constants_.try_emplace(id);
      if (added) {
        named->second = cx_.module.add({reading.name, type, reading.span});
        cx_.module[named->second].constant = object.value;
      }
      constant = cx_.module.variable(named->second, reading.span);
    }
    return reading.annotation.is(TypeKind::Number) ? convert(cx_, constant, reading.annotation)
                                                   : constant;
  }
  if (is_number && reading.annotation.is(TypeKind::Number) &&
      (!ir::is_complex(type.scalar()) || ir::is_complex(reading.annotation.scalar())))
    type = reading.annotation;
  if (reading.atomic && type.is(TypeKind::Array)) type = type.with_atomic(true);
  type = with_lengths(type, object.memory, 0);

  std::string key = fmt::format("live{}:{}", static_cast<int>(id), key_of(type));
  Cell*& cell = cells_[key];
  if (cell == nullptr) {
    cell = &cx_.round.add_cell(
        {std::move(key), cx_.module.add({reading.name, type, reading.span}), &host_});
    sources_.emplace(cell->symbol, id);
  }
  return reach(cx_, {cell, {}, type}, reading.span);
}

Value World::library(const Object& object, Span span) {
  Named named{object.name};
  for (const ObjectId part : object.parts)
    named.arguments.push_back(value_of(part, {"", span, true}));
  if (std::optional<Value> value = cx_.language().ask(&Dialect::live_value, cx_, named, span))
    return *value;
  return {std::move(named), span};
}

/// What the module holds now, which a program may have replaced.
Value World::module_member(ObjectId module, const std::string& name, Span span) {
  const std::string& path = interpreter_[module].name;
  const ObjectId id = interpreter_.attribute(module, name);
  const Object& member = interpreter_[id];
  // An object with several names is best known by the one that is written.
  const bool as_written = member.kind == Kind::Library && member.name.starts_with(path + ".") &&
                          !cx_.catalogue().contains(member.name);
  if (as_written || member.kind == Kind::Missing)
    return library_member(cx_, Named{path}, name, span);
  const bool is_number = member.type.is(TypeKind::Number);
  return value_of(id, {is_number ? "" : name, span, true});
}

Values World::items(ObjectId sequence, const Reading& reading) {
  const Override depth = cx_.descend(reading.span, limits::hidden_block_depth);
  const int length = interpreter_[sequence].line;
  if (length > most_items) {
    cx_.refuse(Diag::Limit, reading.span, "'{}' has more than the limit of {} items; use an array",
               reading.name, most_items);
  }
  Values values;
  for (int i = 0; i < length; ++i) {
    const std::string name = reading.name.empty() ? "" : fmt::format("{}_{}", reading.name, i);
    values.push_back(
        value_of(interpreter_.item(sequence, i), {name, reading.span, reading.constant}));
    if (cx_.takes_arrays_whole() && values.back().is(TypeKind::View))
      values.back() = whole::as_value(cx_, whole::array_of(cx_, values.back()));
  }
  return values;
}

bool World::holds_data(ObjectId id, int depth) {
  const Object& object = interpreter_[id];
  if (object.kind != Kind::Sequence)
    return object.kind == Kind::Data || object.kind == Kind::Instance ||
           object.kind == Kind::Member || object.kind == Kind::Records;
  for (int i = 0; i < std::min(object.line, most_items); ++i) {
    if (depth == 0 || holds_data(interpreter_.item(id, i), depth - 1)) return true;
  }
  return false;
}

Value World::value_of(ObjectId id, const Reading& reading) {
  const Object& object = interpreter_[id];
  const Span span = reading.span;
  switch (object.kind) {
    case Kind::Missing: cx_.refuse(Diag::Unassigned, span, "'{}' has no value", reading.name);
    case Kind::Unusable:
      cx_.refuse(Diag::Unsupported, span, "a kernel cannot use '{}': {}", reading.name,
                 object.name);
    case Kind::Data: return data(id, reading);
    case Kind::Text: return text_of(cx_, object.name, span);
    case Kind::Library: return library(object, span);
    case Kind::Function: return {closure(id, "", span), span};
    case Kind::Wrapper: {
      const ObjectId inner = interpreter_.attribute(id, object.name);
      if (interpreter_[inner].kind != Kind::Function) return value_of(inner, reading);
      return {closure(inner, object.role, span), span};
    }
    case Kind::Method: {
      Value method = value_of(interpreter_.attribute(id, "__func__"), reading);
      auto* function = std::get_if<Closure>(&method.node);
      if (function == nullptr) cx_.unsupported(span, describe(method));
      const ObjectId self = interpreter_.attribute(id, "__self__");
      selves_.insert(self);
      function->self = std::make_shared<Value>(argument(self, {"self", span}));
      return method;
    }
    case Kind::Sequence:
      if (object.names.empty()) return tuple_of(cx_, items(id, reading), span);
      break;
    case Kind::Records:
      // Each field's axes start with the array's own.
      interpreter_.freeze(interpreter_.attribute(id, "ndim"));
      break;
    case Kind::Module:
    case Kind::Class:
    case Kind::Member:
    case Kind::Instance: break;
  }
  return make_entity<Namespace>(span, *this, id, reading);
}

Value World::argument(ObjectId id, const Reading& reading) {
  if (interpreter_[id].kind == Kind::Library && value_of(id, reading).as<Expr>() != nullptr) {
    cx_.refuse(Diag::BadLaunch, reading.span,
               "'{}' is given a C++ constant, whose value Python does not have; name it in the "
               "kernel, or pass a number",
               reading.name);
  }
  if (interpreter_[id].kind != Kind::Sequence || !holds_data(id, limits::rank))
    return value_of(id, reading);
  return make_entity<Namespace>(reading.span, *this, id, reading);
}

std::optional<ObjectId> World::source_of(SymbolId variable) const {
  const auto found = sources_.find(variable);
  return found == sources_.end() ? std::nullopt : std::optional(found->second);
}

Value World::attribute(ObjectId owner, const std::string& name, Span span) {
  return field(owner, mangled_name(cx_, name), name, span);
}

Value World::field(ObjectId owner, const std::string& stored_as, const std::string& name,
                   Span span) {
  const Object& holder = interpreter_[owner];
  const ObjectId id = interpreter_.attribute(owner, stored_as);
  if (interpreter_[id].kind == Kind::Missing)
    cx_.refuse(Diag::UnknownAttribute, span, "'{}' has no attribute '{}'", holder.name, name);

  const bool is_enumerator = holder.kind == Kind::Member ||
                             (holder.kind == Kind::Class && lists(holder.switches, "integers"));
  Reading reading{name, span, is_enumerator, lists(holder.atomic, stored_as)};
  if (selves_.contains(owner) && interpreter_[id].type.is(TypeKind::Number) &&
      !cx_.takes_arrays_whole()) {
    const Fields& fields = fields_of(owner, span);
    // Python never evaluates these annotations, so they may be anything.
    const Override quiet(cx_.diagnostics, Diagnostics{});
    if (const auto declared = fields.find(stored_as); declared != fields.end()) {
      cx_.attempt([&] {
        reading.annotation =
            lower_annotation(cx_, *declared->second.annotation, declared->second.scope);
      });
    }
  }
  if (!is_open(owner, stored_as)) return value_of(id, reading);
  const Expr value = *read_binding(cx_, *open_scope_, stored_as, span).as<Expr>();
  return reading.annotation.is(TypeKind::Number) ? convert(cx_, value, reading.annotation) : value;
}

void World::open_fields(ObjectId owner, const std::vector<std::string>& names, Span span) {
  opened_ = owner;
  open_scope_ = &cx_.add_scope("open fields", open_names_, cx_.scope);
  const Override inside(cx_.scope, open_scope_);
  for (const std::string& name : names) {
    open_names_.bindings[name] = 2;
    cx_.knowledge.habits.rebound_from_afar.insert(name);
    merge(cx_, *open_scope_, name);
    const Reading reading{.name = name, .span = span, .variable = true};
    assign_name(cx_, name, value_of(interpreter_.attribute(owner, name), reading), span);
    open_fields_.emplace(name,
                         OpenField{cx_.temporary(name + "_is_assigned", ir::boolean(false, span))});
  }
}

Value World::close_field(const std::string& name, Span span) {
  const OpenField& field = open_fields_.at(name);
  const Expr value = *read_binding(cx_, *open_scope_, name, span).as<Expr>();
  return tuple_of(cx_, {convert(cx_, value, field.type.value_or(value.type())), field.is_assigned},
                  span);
}

bool World::Namespace::assign_attribute(Context& cx, const std::string& name, const Value& value,
                                        Span span) const {
  if (!world_.is_open(id_, name) || !cx.takes_arrays_whole()) return false;
  const Override inside(cx.scope, world_.open_scope_);
  const Expr number = number_of(cx, value);
  OpenField& field = world_.open_fields_.at(name);
  const Type& type = number.type();
  if (!(type.is_pythons() || type.is(Scalar::Float64)) ||
      field.type.value_or(type).scalar() != type.scalar())
    cx.unsupported(span, "a field that takes a NumPy integer, or numbers of several types,");
  field.type = type;
  assign_name(cx, name, number, span);
  cx.emit(ir::Assign{field.is_assigned, ir::boolean(true, span)}, span);
  return true;
}

Values World::members_of(ObjectId enumeration, Span span) {
  Values members;
  for (const std::string& name : interpreter_[enumeration].names)
    members.push_back(field(enumeration, name, name, span));
  return members;
}

std::string World::Namespace::description() const {
  if (object().kind == Kind::Class) return fmt::format("the class '{}'", object().name);
  if (object().kind == Kind::Module) return fmt::format("'{}'", object().name);
  if (object().kind == Kind::Records) return fmt::format("the records of '{}'", reading_.name);
  if (object().kind == Kind::Sequence) return fmt::format("the host's tuple '{}'", reading_.name);
  return fmt::format("the host's '{}', a {},", reading_.name, object().name);
}

std::string World::Namespace::key() const {
  if (object().kind != Kind::Member) return fmt::format("live{}", static_cast<int>(id_));
  const ObjectId enumeration = world_.interpreter_.attribute(id_, "__class__");
  return fmt::format("member {} {}", static_cast<int>(enumeration), object().name);
}

/// What super() gives: the classes that follow `start` in the ancestry of the instance's own.
class World::Super : public Entity {
 public:
  Super(World& world, ObjectId instance, ObjectId start)
      : world_(world), instance_(instance), start_(start) {}

  std::string description() const override { return "super()"; }
  std::string key() const override {
    return fmt::format("super{}:{}", static_cast<int>(instance_), static_cast<int>(start_));
  }

  std::optional<Value> attribute(Context& cx, const std::string& name, Span span) const override {
    Interpreter& python = world_.interpreter_;
    const ObjectId ancestry = python.attribute(python.attribute(instance_, "__class__"), "__mro__");
    bool follows = false;
    for (int i = 0; i < python[ancestry].line; ++i) {
      const ObjectId type = python.item(ancestry, i);
      if (!std::exchange(follows, follows || type == start_)) continue;
      const ObjectId member = python.entry(python.attribute(type, "__dict__"), name);
      if (python[member].kind == Kind::Missing) continue;
      if (python[member].kind != Kind::Function) break;
      Closure method = world_.closure(member, "", span);
      method.self = std::make_shared<Value>(world_.argument(instance_, {"self", span}));
      return Value(method, span);
    }
    cx.refuse(Diag::UnknownAttribute, span, "no base class has a plain method '{}'", name);
  }

 private:
  World& world_;
  ObjectId instance_;
  ObjectId start_;
};

std::optional<Value> World::Namespace::attribute(Context& cx, const std::string& name,
                                                 Span span) const {
  if (object().kind == Kind::Module) return world_.module_member(id_, name, span);
  if (name == "_replace" && is_named_tuple(cx, make_entity<Namespace>(span, *this))) {
    const Class& type = world_.class_of(world_.interpreter_.attribute(id_, "__class__"), span);
    return frontend::attribute(
        cx,
        construct(cx, type, {span, frontend::fields_of(cx, make_entity<Namespace>(span, *this))}),
        name, span);
  }
  return world_.attribute(id_, name, span);
}

std::optional<Value> World::Namespace::subscript(Context& cx, const Values& indices,
                                                 Span span) const {
  if (object().kind != Kind::Records) return std::nullopt;
  const std::string field = cx.known_text(indices[0]).value();
  return world_.value_of(world_.interpreter_.entry(id_, field),
                         {reading_.name + "_" + field, span});
}

std::vector<std::string> World::Namespace::field_names() const {
  if (object().kind == Kind::Records)
    world_.interpreter_.attribute(id_, "dtype");  // Which a later launch must share.
  return object().kind == Kind::Sequence || object().kind == Kind::Records
             ? object().names
             : std::vector<std::string>{};
}

std::optional<std::size_t> World::Namespace::record_rank() const {
  return object().kind == Kind::Records ? std::optional<std::size_t>(object().line) : std::nullopt;
}

bool World::Namespace::has_method(const std::string& name) const {
  Interpreter& python = world_.interpreter_;
  if (object().kind != Kind::Instance && object().kind != Kind::Sequence) return false;
  const ObjectId method = python.attribute(id_, name);
  return python[method].kind == Kind::Method &&
         python[python.attribute(method, "__func__")].kind == Kind::Function;
}

bool World::Namespace::has_own_attribute(const std::string& name) const {
  Interpreter& python = world_.interpreter_;
  const ObjectId own = python.attribute(id_, "__dict__");
  return python[own].kind != Kind::Missing && python[python.entry(own, name)].kind != Kind::Missing;
}

std::optional<ir::Module::Exception> World::Namespace::as_exception() const {
  if (object().kind != Kind::Class || !lists(object().switches, "exception")) return std::nullopt;
  return ir::Module::Exception{object().name, static_cast<std::uint32_t>(id_)};
}

Values World::Namespace::enumerators(Context& /*cx*/, Span span) const {
  return world_.members_of(world_.interpreter_.attribute(id_, "__class__"), span);
}

const Class* World::Namespace::declared_class(Span span) const {
  if (object().kind != Kind::Instance &&
      (object().kind != Kind::Sequence || object().names.empty()))
    return nullptr;
  const ObjectId type = world_.interpreter_.attribute(id_, "__class__");
  return world_.interpreter_[type].parameters.empty() ? nullptr : &world_.class_of(type, span);
}

std::optional<Value> World::Namespace::as_super(Context& cx, Span span) const {
  const Value type = read_name(cx, "__class__", span);
  return make_entity<Super>(span, world_, id_, dynamic_cast<const Namespace&>(*type.entity()).id());
}

std::optional<Value> World::Namespace::decorated_method(const std::string& name,
                                                        std::string_view decorator,
                                                        Span span) const {
  Interpreter& python = world_.interpreter_;
  const ObjectId method = python.attribute(id_, name);
  if (python[method].kind != Kind::Method ||
      python[python.attribute(method, "__func__")].role != decorator)
    return std::nullopt;
  return world_.value_of(method, {name, span});
}

std::optional<Value> World::Namespace::random_pool(Span span) const {
  const std::vector<std::string>& pools = object().names;
  if (pools.size() != 1) return std::nullopt;
  return world_.field(id_, pools[0], pools[0], span);
}

std::optional<Value> World::Namespace::call(Context& cx, const Arguments& arguments) const {
  if (object().kind == Kind::Class && lists(object().switches, "closed"))
    return enumerator_with_value(cx, object().name, world_.members_of(id_, arguments.span),
                                 arguments);
  if (object().kind == Kind::Class)
    return construct(cx, world_.class_of(id_, arguments.span), arguments);
  const ObjectId method = world_.interpreter_.attribute(id_, "__call__");
  if (world_.interpreter_[method].kind != Kind::Method) return std::nullopt;
  return frontend::call(cx, world_.value_of(method, {reading_.name, arguments.span}), arguments);
}

std::optional<Type> World::Namespace::as_type(Context& cx) const {
  if (object().kind != Kind::Class) return std::nullopt;
  return annotation_of_class(cx, object().role);
}

std::optional<Value> World::Namespace::read(Context& cx, Span span) const {
  if (object().kind != Kind::Sequence || !object().names.empty()) return std::nullopt;
  return tuple_of(cx, world_.items(id_, {reading_.name, span}), span);
}

}  // namespace pk2cpp::frontend::live
