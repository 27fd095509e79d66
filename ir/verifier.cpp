#include "ir/verifier.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <unordered_map>

namespace pk2cpp::ir {
namespace {

bool is_promoted(const Type& type) {
  return type.is(TypeKind::Number) &&
         (type.scalar() == Scalar::Int64 || type.scalar() >= Scalar::UInt32);
}

/// What a Schedule asks of its Parallel.
struct Form {
  std::optional<Level> level;
  std::size_t operands;  // Of the domain, unless 0.
};
constexpr std::array<Form, 12> forms = {{{std::nullopt, 0},
                                         {Level::Launch, 1},
                                         {Level::Launch, 3},
                                         {Level::Launch, 1},
                                         {Level::Launch, 1},
                                         {Level::Launch, 3},
                                         {Level::Launch, 11},
                                         {Level::TeamThread, 3},
                                         {Level::ThreadVector, 3},
                                         {Level::Host, 4},
                                         {Level::Host, 5},
                                         {Level::Host, 2}}};

class Verifier {
 public:
  Verifier(const Module& module, const Function& function) : module_(module), function_(function) {}

  void run() {
    span_ = function_.span;
    context_.in_kernel = function_.kind == FunctionKind::Device;
    context_.result = function_.result;
    for (const SymbolId parameter : function_.parameters) declare(parameter, Role::Local);
    for (const Expr& expr : function_.preamble()) check(expr);
    for (const auto& [types, values, call] : function_.versions) {
      if (types) check(*types);
      for (const std::optional<Expr>& condition : {types, values}) {
        if (condition) require_type(condition->type(), bool_type(), "a version's condition");
      }
      require_type(call.type(), function_.result, "a version's result");
    }
    check(function_.body);
    if (function_.kind != FunctionKind::Launcher) return;
    require(launches_ == 1 || function_.dataflow || function_.internal,
            "a launcher has one launch");
    require(!function_.parameters.empty() && module_[function_.parameters[0]].type.is_policy(),
            "a launcher takes a policy first");
  }

 private:
  enum class Role { Local, LoopIndex, PartialResult };
  struct Binding {
    Role role;
    int parallel_depth;
  };
  struct Context {
    bool in_kernel = false;
    bool in_loop = false;
    int parallel_depth = 0;
    Type result;
  };

  void require(bool holds, std::string_view rule, std::string_view subject = "") const {
    if (holds) return;
    throw std::logic_error(fmt::format("invalid IR in '{}', at byte {}: {}{}{}", function_.name,
                                       span_.begin, rule, subject.empty() ? "" : ": ", subject));
  }

  void require_type(const Type& found, const Type& wanted, std::string_view what) const {
    if (same_storage(found, wanted)) return;
    require(false, what, fmt::format("{} instead of {}", to_string(found), to_string(wanted)));
  }

  void require_operands(const Expr& expr, std::size_t count) const {
    require(expr.operands().size() == count, "wrong number of operands");
  }

  const Symbol& symbol(SymbolId id) const {
    require(static_cast<std::size_t>(id) < module_.symbols.size(), "no such symbol");
    return module_[id];
  }

  const Symbol& visible(SymbolId id) const {
    require(symbol(id).constant || scope_.contains(id), "a variable is out of scope",
            symbol(id).name);
    return module_[id];
  }

  void declare(SymbolId id, Role role) {
    require(
        !symbol(id).constant && scope_.emplace(id, Binding{role, context_.parallel_depth}).second,
        "a variable is declared twice", symbol(id).name);
    require(!symbol(id).type.is(TypeKind::None), "a variable has no type", symbol(id).name);
    const Type& type = symbol(id).type;
    require(!(type.is(TypeKind::View) || type.is(TypeKind::Array)) || fits_in_array(type.element()),
            "an array holds plain values", symbol(id).name);
    declared_.push_back(id);
  }

  /// Unlike is_plain_value, this looks into records.
  bool fits_in_array(const Type& type) const {
    if (!is_plain_value(type)) return false;
    std::vector<Type> parts = type.parts();
    if (type.is(TypeKind::Struct)) {
      for (const Record::Member& member : module_[type.record()].fields)
        parts.push_back(member.type);
    }
    return std::ranges::all_of(parts, [&](const Type& part) { return fits_in_array(part); });
  }

  void forget_after(std::size_t count) {
    for (; declared_.size() > count; declared_.pop_back()) scope_.erase(declared_.back());
  }

  void check_assignable(SymbolId id) const {
    const std::string& name = visible(id).name;
    require(scope_.contains(id) && scope_.at(id).role != Role::LoopIndex,
            "a constant or a loop's index is assigned", name);
    require(scope_.at(id).parallel_depth == context_.parallel_depth ||
                scope_.at(id).role == Role::PartialResult || module_[id].reference,
            "a parallel body assigns a variable from outside", name);
  }

  // ---- Expressions ----

  void check(const Expr& expr) const {
    if (expr.is(Builtin::Lambda)) {
      Verifier inside = *this;
      for (std::size_t i = 1; i < expr.operands().size(); ++i) {
        inside.declare(expr[i].as<Variable>()->symbol, Role::LoopIndex);
      }
      return inside.check(expr[0]);
    }
    for (const Expr& operand : expr.operands()) check(operand);
    std::visit([&](const auto& op) { check(op, expr); }, expr.operation());
  }

  void check(const Constant& op, const Expr& expr) const {
    if (!op.value) return;
    const Type& type = expr.type();
    const bool is_text = type.is(TypeKind::Text) || type.is(TypeKind::String);
    require(is_text || type.is(TypeKind::Number), "a constant is a number or text");
    require(is_text == std::holds_alternative<std::string>(*op.value) &&
                (is_text || type.scalar() >= Scalar::Float32 ||
                 std::holds_alternative<Integer>(*op.value)),
            "a constant's value is not of its type", to_string(type));
  }

  void check(const Variable& op, const Expr& expr) const {
    require_type(expr.type(), visible(op.symbol).type, visible(op.symbol).name);
  }

  void check(const Element& /*op*/, const Expr& expr) const {
    require(!expr.operands().empty(), "an element has a container");
    const Type& container = expr[0].type();
    const bool is_list = container.is(TypeKind::List) || container.is(TypeKind::FixedList);
    require(is_list || container.is(TypeKind::View) || container.is(TypeKind::Array),
            "this has no elements", to_string(container));
    require_operands(expr, is_list ? 2 : container.rank() + 1);
    for (std::size_t i = 1; i < expr.operands().size(); ++i) {
      require_type(expr[i].type(), int_type(), "an index");
    }
    require_type(expr.type(), container.element(), "an element");
  }

  void check(const Field& op, const Expr& expr) const {
    require_operands(expr, 1);
    const std::optional<Type> type = module_.field_type(expr[0].type(), op.index);
    if (!type) require(false, "no such field", to_string(expr[0].type()));
    require_type(expr.type(), *type, "a field");
  }

  void check(const Aggregate& /*op*/, const Expr& expr) const {
    const Type& type = expr.type();
    if (type.is(TypeKind::Struct)) {
      require_operands(expr, module_[type.record()].fields.size());
      for (std::size_t i = 0; i < expr.operands().size(); ++i)
        require_type(expr[i].type(), *module_.field_type(type, i), "a field");
      return;
    }
    const bool is_tuple = type.is(TypeKind::Tuple);
    require(is_tuple || type.is(TypeKind::FixedList) || type.is(TypeKind::List),
            "this has no items", to_string(type));
    if (is_tuple) require_operands(expr, type.items().size());
    if (const auto* list = type.as<FixedListType>()) require_operands(expr, list->length);
    for (std::size_t i = 0; i < expr.operands().size(); ++i) {
      require_type(expr[i].type(), is_tuple ? type.items()[i] : type.element(), "an item");
    }
  }

  void check(const Unary& op, const Expr& expr) const {
    require_operands(expr, 1);
    require_type(expr[0].type(), expr.type(), "a unary operand");
    require(op.op == UnaryOp::Not ? expr.type().is(Scalar::Bool)
                                  : is_promoted(expr.type()) || expr.type().is(Scalar::Int32),
            "a unary operator does not take this", to_string(expr.type()));
  }

  void check(const Binary& op, const Expr& expr) const {
    require_operands(expr, 2);
    const Type& type = expr[0].type();
    require_type(expr[1].type(), type, "a second operand");
    require_type(expr.type(), op.op >= BinaryOp::Equal ? bool_type() : type,
                 "an operator's result");
    bool allowed = is_promoted(type) || (type.is(Scalar::Bool) && op.op >= BinaryOp::BitAnd);
    // Nothing overflows in these.
    allowed = allowed ||
              (type.is(Scalar::Int32) && (is_comparison(op.op) || op.op == BinaryOp::FloorDivide ||
                                          op.op == BinaryOp::Modulo));
    if (op.op >= BinaryOp::And) {
      allowed = type.is(Scalar::Bool);
    } else if (op.op >= BinaryOp::Equal) {
      allowed = allowed || type.is(TypeKind::String);
    } else if (op.op >= BinaryOp::ShiftLeft) {
      allowed = allowed && type.scalar() < Scalar::Float32;
    } else if (op.op == BinaryOp::Divide) {
      allowed = allowed && type.scalar() >= Scalar::Float32;
    }
    require(allowed, "a binary operator does not take this", to_string(type));
  }

  void check(const Cast& /*op*/, const Expr& expr) const {
    require_operands(expr, 1);
    const Type& from = expr[0].type();
    if (from.is(TypeKind::Array)) {
      require_type(expr.type(), ArrayType{from.element(), from.rank(), Layout::Stride}, "a cast");
    } else {
      require(from.is(TypeKind::Number) && expr.type().is(TypeKind::Number), "no such cast",
              to_string(from));
    }
  }

  void check(const Select& /*op*/, const Expr& expr) const {
    require_operands(expr, 3);
    require_type(expr[0].type(), bool_type(), "a condition");
    require_type(expr[1].type(), expr.type(), "a chosen value");
    require_type(expr[2].type(), expr.type(), "a chosen value");
  }

  void check(const Math& op, const Expr& expr) const {
    const MathInfo& info = info_of(op.function);
    require_operands(expr, info.arity);
    const Type& type = expr[0].type();
    const bool takes_complex = info.domain == MathInfo::Domain::FloatOrComplex;
    require(type.is(TypeKind::Number) &&
                (is_float(type.scalar()) || (takes_complex && is_complex(type.scalar()))),
            "a math function takes floats", info.name);
  }

  void check(const External& op, const Expr& expr) const {
    for (const std::size_t position : op.references)
      require(is_place(expr.operands().at(position)), "a reference needs a place", op.name);
  }

  void check(const Call& op, const Expr& expr) const {
    const Function& callee = module_.functions.at(static_cast<std::size_t>(op.function));
    require(!context_.in_kernel || callee.kind == FunctionKind::Device, "a kernel calls host code",
            callee.name);
    require_operands(expr, callee.parameters.size());
    for (std::size_t i = 0; i < callee.parameters.size(); ++i) {
      const Symbol& parameter = symbol(callee.parameters[i]);
      require_type(expr[i].type(), parameter.type, parameter.name);
      require(!parameter.reference || is_place(expr[i]), "a reference needs a place",
              parameter.name);
    }
    require_type(expr.type(), callee.result, callee.name);
  }

  void check(const Intrinsic& /*op*/, const Expr& /*expr*/) const {}

  void check(const Atomic& op, const Expr& expr) const {
    require_operands(expr, op.op == AtomicOp::CompareExchange ? 3 : 2);
    require(AccessPath(expr[0]).view_element() != nullptr && expr.type().is(TypeKind::Number),
            "an atomic updates a number in a view");
    for (const Expr& operand : expr.operands()) {
      require_type(operand.type(), expr.type(), "an atomic's operand");
    }
  }

  // ---- Statements ----

  void check(const Block& block) {
    const std::size_t declared_before = declared_.size();
    for (const Stmt& stmt : block) {
      span_ = stmt.span;
      for (const Expr* expr : expressions_of(stmt)) check(*expr);
      for_each_assigned(stmt, module_, [&](SymbolId id) { check_assignable(id); });
      const Context outer = context_;
      std::visit([&](const auto& node) { check(node); }, stmt.node);
      context_ = outer;
    }
    forget_after(declared_before);
  }

  void check(const Comment& /*comment*/) {}
  void check(const Evaluate& /*evaluate*/) {}
  void check(const Break& /*jump*/) { require(context_.in_loop, "a break is outside a loop"); }
  void check(const Continue& /*jump*/) {
    require(context_.in_loop, "a continue is outside a loop");
  }
  void check(const Assert& test) { require_type(test.condition.type(), bool_type(), "an assert"); }

  void check(const Declare& variable) {
    const Symbol& declared = symbol(variable.symbol);
    if (variable.value) require_type(variable.value->type(), declared.type, declared.name);
    declare(variable.symbol, Role::Local);
  }

  void check(const Assign& assign) {
    require(is_place(assign.target), "an assignment needs a place");
    require_type(assign.value.type(), assign.target.type(), "an assigned value");
  }

  void check(const Return& exit) {
    require_type(exit.value ? exit.value->type() : Type{}, context_.result, "a returned value");
  }

  void check(const If& choice) {
    require(!choice.branches.empty(), "an if has a branch");
    for (const If::Branch& branch : choice.branches) {
      require_type(branch.condition.type(), bool_type(), "a condition");
      check(branch.body);
    }
    check(choice.otherwise);
  }

  void check(const For& loop) {
    const Type& counter = symbol(loop.index).type;
    require(counter.is(TypeKind::Number) && is_signed(counter.scalar()),
            "a loop's index is an integer");
    for (const Type& type : {loop.start.type(), loop.stop.type(), loop.step.type()}) {
      require_type(type, int_type(), "a part of a range");
    }
    declare(loop.index, Role::LoopIndex);
    context_.in_loop = true;
    check(loop.body);
    forget_after(declared_.size() - 1);
  }

  void check(const While& loop) {
    require_type(loop.condition.type(), bool_type(), "a condition");
    context_.in_loop = true;
    check(loop.body);
  }

  void check_domain(const Parallel& parallel) {
    const std::vector<Expr>& domain = parallel.domain;
    const Form& form = forms.at(static_cast<std::size_t>(parallel.schedule));
    require(form.level ? parallel.level == form.level : parallel.level != Level::Host,
            "the schedule does not suit the level");
    require(form.operands == 0 || domain.size() == form.operands,
            "the domain does not suit the schedule");
    if (parallel.level == Level::Host) return;
    if (parallel.level == Level::Launch) {
      require(function_.kind == FunctionKind::Launcher && !context_.in_kernel,
              "a launch is outside a launcher's own code");
      require((domain.size() == 1 || form.operands > 1) && domain[0].type().is_policy(),
              "a launch has a policy");
      ++launches_;
      return;
    }
    const bool is_md = parallel.level == Level::TeamThreadMD;
    require(domain.size() == parallel.indices.size() + (is_md ? 1 : 2) &&
                (is_md || domain.size() == 3) && domain[0].type().is(TypeKind::Team),
            "a nested loop has a team and bounds");
    for (std::size_t i = 1; i < domain.size(); ++i) {
      require_type(domain[i].type(), int_type(), "a bound");
    }
  }

  void check(const Parallel& parallel) {
    check_domain(parallel);
    const bool is_scan = parallel.pattern == Pattern::Scan;
    require(parallel.accumulators.empty() == (parallel.pattern == Pattern::For) &&
                (is_scan ? parallel.accumulators.size() == 1 : !parallel.is_final),
            "the accumulators do not suit the pattern");
    const std::size_t declared_before = declared_.size();
    const bool shares_variables =
        parallel.level == Level::Host || parallel.level == Level::ThreadVector;
    context_ = {true, false, context_.parallel_depth + (shares_variables ? 0 : 1), {}};
    for (const SymbolId index : parallel.indices) declare(index, Role::LoopIndex);
    if (parallel.is_final) declare(*parallel.is_final, Role::LoopIndex);
    for (const Accumulator& partial : parallel.accumulators) {
      require_type(symbol(partial.result).type, symbol(partial.symbol).type,
                   "a reduction's result");
      declare(partial.symbol, Role::PartialResult);
    }
    check(parallel.body);
    forget_after(declared_before);
  }

  void check(const Single& single) {
    require(single.team.type().is(TypeKind::Team), "a single has a team");
    for (const SymbolId id : single.broadcast) check_assignable(id);
    context_ = {true, false, context_.parallel_depth, {}};
    check(single.body);
  }

  const Module& module_;
  const Function& function_;
  Span span_;
  Context context_;
  int launches_ = 0;
  std::unordered_map<SymbolId, Binding> scope_;
  std::vector<SymbolId> declared_;
};

}  // namespace

void verify(const Module& module) {
  for (const Function& function : module.functions) Verifier(module, function).run();
}

}  // namespace pk2cpp::ir
