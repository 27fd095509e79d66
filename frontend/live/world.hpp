// Live objects as values of one round. Numbers and arrays become variables of the host, which a
// kernel captures as it would those of a translated program.
#pragma once

#include <set>

#include "frontend/live/definitions.hpp"

namespace pk2cpp::frontend::live {

/// How an object came to be read.
struct Reading {
  std::string name;
  Span span;
  bool constant = false;  // A number is frozen.
  bool atomic = false;
  Type annotation = {};   // What a number is converted to.
  bool variable = false;  // A number is passed, even where every integer is frozen.
};

class World {
 public:
  World(Context& cx, Interpreter& interpreter, Definitions& definitions, Freezing freezing)
      : cx_(cx),
        interpreter_(interpreter),
        definitions_(definitions),
        freezing_(freezing),
        host_(*cx.frame) {}

  Value value_of(ObjectId id, const Reading& reading);

  /// The same, but a tuple's numbers and arrays are left for the kernel itself to reach.
  Value argument(ObjectId id, const Reading& reading);

  /// The default of a function's parameter, which must have one.
  ObjectId default_of(ObjectId function, const syntax::Function& definition, std::size_t parameter);

  /// The precision in the methods of `instance`, if a field decides it.
  std::optional<Scalar> precision_of(ObjectId instance, Span span);

  /// Makes variables of these fields, to which the array function being lowered may then assign.
  void open_fields(ObjectId owner, const std::vector<std::string>& names, Span span);
  /// Gives its value, and whether that was assigned.
  Value close_field(const std::string& name, Span span);

  /// The object behind a variable of the host.
  std::optional<ObjectId> source_of(SymbolId variable) const;

 private:
  class Namespace;
  class Super;
  using Fields = std::map<std::string, Class::FieldAnnotation>;

  Value data(ObjectId id, const Reading& reading);
  Value library(const Object& object, Span span);
  Value module_member(ObjectId module, const std::string& name, Span span);
  Values items(ObjectId sequence, const Reading& reading);
  bool holds_data(ObjectId id, int depth);
  bool is_open(ObjectId owner, const std::string& name) const {
    return owner == opened_ && open_names_.contains(name);
  }
  Value attribute(ObjectId owner, const std::string& name, Span span);
  Value field(ObjectId owner, const std::string& stored_as, const std::string& name, Span span);

  Closure closure(ObjectId function, const std::string& role, Span span);
  syntax::Function with_live_header(ObjectId function, const syntax::Function& written);
  void use_live_annotations(ObjectId function, syntax::Function& copy);
  void use_live_defaults(ObjectId function, syntax::Function& copy);
  Scope& scope_of(ObjectId function, const File* file);
  std::optional<Value> look_up(ObjectId function, const File* file, const std::string& name,
                               Span span);
  std::optional<Value> bare_field(const std::string& name, Span span);
  const Fields& fields_of(ObjectId instance, Span span);
  void declare_fields(ObjectId id, Class& type);
  const Class& class_of(ObjectId id, Span span);
  Values members_of(ObjectId enumeration, Span span);

  Context& cx_;
  Interpreter& interpreter_;
  Definitions& definitions_;
  Freezing freezing_;
  Frame& host_;

  std::map<std::string, Cell*> cells_;
  std::map<ObjectId, SymbolId> constants_;
  std::map<SymbolId, ObjectId> sources_;
  std::map<ObjectId, Scope*> scopes_;
  std::map<ObjectId, std::string> roles_;
  std::map<ObjectId, const Class*> classes_;
  std::map<const syntax::Stmt*, Class> method_owners_;
  std::map<ObjectId, Fields> fields_;
  std::optional<ObjectId> opened_;  // The owner of the open fields.
  Locals open_names_;
  Scope* open_scope_ = nullptr;
  struct OpenField {
    Expr is_assigned;
    std::optional<Type> type = std::nullopt;  // Of what is assigned.
  };
  std::map<std::string, OpenField> open_fields_;
  std::set<ObjectId> selves_;  // The instances whose methods are used, so whose annotations count.
};

/// An instance, module, class or tuple, whose parts are looked up as the kernel asks for them.
class World::Namespace : public Entity {
 public:
  Namespace(World& world, ObjectId id, Reading reading)
      : world_(world), id_(id), reading_(std::move(reading)) {}

  ObjectId id() const { return id_; }

  std::string description() const override;
  std::string key() const override;
  std::optional<Value> attribute(Context& cx, const std::string& name, Span span) const override;
  bool assign_attribute(Context& cx, const std::string& name, const Value& value,
                        Span span) const override;
  std::optional<Value> call(Context& cx, const Arguments& arguments) const override;
  std::optional<Type> as_type(Context& cx) const override;
  std::optional<Value> read(Context& cx, Span span) const override;
  std::optional<Value> subscript(Context& cx, const Values& indices, Span span) const override;
  std::vector<std::string> field_names() const override;
  std::optional<std::size_t> record_rank() const override;
  bool has_method(const std::string& name) const override;
  bool has_own_attribute(const std::string& name) const override;
  std::optional<ir::Module::Exception> as_exception() const override;
  bool is_enumerator() const override { return object().kind == Kind::Member; }
  Values enumerators(Context& cx, Span span) const override;
  const Class* declared_class(Span span) const override;
  std::optional<Value> as_super(Context& cx, Span span) const override;
  std::optional<Value> decorated_method(const std::string& name, std::string_view decorator,
                                        Span span) const override;
  std::optional<Value> random_pool(Span span) const override;

 private:
  const Object& object() const { return world_.interpreter_[id_]; }

  World& world_;
  ObjectId id_;
  Reading reading_;
};

}  // namespace pk2cpp::frontend::live
