// Sequential statements.
#include <fmt/core.h>

#include <stdexcept>

#include "codegen/function.hpp"
#include "codegen/wrap.hpp"

namespace pk2cpp::codegen {

using namespace ir;

namespace {

/// Whether the value's spelling starts by naming its type.
bool spells_type(const Expr& value) {
  if (value.type().is(TypeKind::Number)) return false;
  return value.as<Aggregate>() != nullptr || value.is(Builtin::Zeros) ||
         value.is(Builtin::ToArray) || value.is(Builtin::MakeObject) || value.is(Builtin::Repeat) ||
         value.is(Builtin::MakeTimer) || value.is(Builtin::MakePool) ||
         value.is(Builtin::MakeBinOp) || value.is(Builtin::MakeBinSort);
}

bool names_its_body(const Stmt& stmt) {
  const auto* launch = stmt.as<Parallel>();
  return launch != nullptr &&
         (launch->schedule == Schedule::Brief || launch->schedule == Schedule::Walk);
}

bool can_repeat(const Expr& expr) {
  bool calls = false;
  walk(expr, [&](const Expr& part) { calls = calls || part.as<Call>() != nullptr; });
  return !calls && expr.effect() != Effect::Writes;
}

}  // namespace

void FunctionWriter::block(const Block& statements) {
  const std::optional<Span> owner = out_.origin();
  variables_.open_block();
  for (const Stmt& stmt : statements) {
    out_.at(stmt.span);
    // A named body holds shares in the arrays that it captures, so an array function's ends early.
    if (function_.dataflow && statements.size() > 1 && names_its_body(stmt)) {
      out_.open("{");
      block({stmt});
      out_.close("}");
    } else {
      std::visit([&](const auto& node) { write(node); }, stmt.node);
    }
  }
  variables_.close_block();
  out_.at(owner);
}

void FunctionWriter::write(const Comment& comment) {
  if (comment.text.empty()) {
    if (!comment.beside) out_.blank();
  } else if (comment.beside) {
    out_.comment_beside(comment.text);
  } else {
    out_.comment(comment.text);
  }
}

void FunctionWriter::write(const Declare& declare) {
  const Type& type = module_[declare.symbol].type;
  const Expr initial = declare.value.value_or(zero(type, {}));
  const Code value = expressions_.loose(initial);
  const std::string& name = variables_.declare(declare.symbol);
  Variables::Use& use = variables_[declare.symbol];

  const bool is_const = !use.assigned && declare.value;
  const bool deduced = (is_const && type.is(TypeKind::View)) || spells_type(initial);
  std::string head = deduced ? "auto" : outline_.type_name(type);
  if (is_const && type.is(TypeKind::Text)) {
    head += " const";
  } else if (is_const && !type.is(TypeKind::Team)) {
    head.insert(0, "const ");
  }
  if (!use.read) head.insert(0, "[[maybe_unused]] ");
  if (is_const && type.is(TypeKind::Number) && is_integral(type.scalar())) use.facts = value.facts;

  head.append(" ").append(name);
  const bool is_zeroed_object = !declare.value && !value.is_literal &&
                                !(type.is(TypeKind::Number) && is_float(type.scalar()));
  out_.line((is_zeroed_object ? head + "{}" : assignment(head, "=", value.whole())) + ";");
}

void FunctionWriter::write(const Assign& assign) {
  if (same(assign.target, assign.value) && root_variable(assign.target) &&
      assign.value.effect() != Effect::Writes) {
    write(Evaluate{assign.value});  // Compilers warn of x = x.
  } else {
    out_.line(expressions_.assign(assign.target, assign.value) + ";");
  }
}

void FunctionWriter::write(const Evaluate& evaluate) {
  const Expr& value = evaluate.value;
  const std::string code = expressions_.loose(value).whole();
  const bool acts = value.as<Call>() != nullptr || value.as<Atomic>() != nullptr ||
                    ((value.as<Intrinsic>() != nullptr || value.as<External>() != nullptr) &&
                     value.type().is(TypeKind::None));
  out_.line((acts ? code : call("static_cast<void>", {code})) + ";");
}

void FunctionWriter::write(const If& choice) {
  const std::optional<Span> origin = out_.origin();
  for (const If::Branch& branch : choice.branches) {
    const std::string test =
        (branch.condition.is(Builtin::RunsOnHost) ? "if constexpr (" : "if (") +
        expressions_.loose(branch.condition).whole() + ") {";
    if (&branch == &choice.branches.front()) {
      out_.line(test);
    } else {
      out_.at(branch.condition.span());
      out_.close("} else " + test);
      out_.at(origin);
    }
    out_.indent(1);
    block(branch.body);
  }
  if (!choice.otherwise.empty()) {
    out_.close("} else {");
    out_.indent(1);
    block(choice.otherwise);
  }
  out_.close("}");
}

/// An int64 that may be spelt several times: the expression itself, or else a new variable.
Code FunctionWriter::evaluate_once(const Expr& expr, std::string_view name, Scalar held) {
  Code code = expressions_.loose(expr);
  if (can_repeat(expr) && !expr.is(Builtin::CheckedStep)) return code;
  Code variable{variables_.fresh(name), Precedence::Postfix, held, code.facts};
  out_.line(
      assignment(fmt::format("const {} {}", scalar_name(held), variable.text), "=", code.whole()) +
      ";");
  return variable;
}

void FunctionWriter::write(const For& loop) {
  const Code start = expressions_.loose(loop.start);
  const Scalar counter = module_[loop.index].type.scalar();
  const Code stop = evaluate_once(loop.stop, "stop", counter);
  const Code step = evaluate_once(loop.step, "step");
  variables_.open_block();
  const std::string index = variables_.declare(loop.index);

  const Integer stride = step.facts.value.value_or(0);
  variables_[loop.index].facts.non_negative = stride > 0 && start.facts.non_negative;
  const std::string bound = stop.at_least(Precedence::Sum);
  std::string test = fmt::format("{} {} {}", index, stride > 0 ? '<' : '>', bound);
  if (stride == 0) {
    test = aligned(fmt::format("{0} > 0{1}? {2} < {3}{1}: {4} != 0 && {2} > {3}",
                               convert(step, Scalar::Int64).at_least(Precedence::Sum), gap, index,
                               bound, step.at_least(Precedence::Sum)));
  }
  std::string advance = index + " += " + step.whole();
  if (step.is_literal && (stride == 1 || stride == -1)) {
    advance = (stride > 0 ? "++" : "--") + index;
  } else if (step.is_literal && stride < 0 && stride != lowest(Scalar::Int64)) {
    advance = index + " -= " + to_string(-stride);
  }
  const std::string clauses = fmt::format("{} {} = {};{}{};{}{}", scalar_name(counter), index,
                                          start.whole(), gap, test, gap, advance);
  if (loop.advice == For::Advice::Unroll) {
    out_.line("PK2CPP_UNROLL");
  } else if (loop.advice == For::Advice::UnrollPartly) {
    out_.line("PK2CPP_UNROLL_PARTLY");
  } else if (loop.advice != For::Advice::None) {
    out_.line("PK2CPP_VECTORIZE");
    if (loop.advice == For::Advice::VectorizeShort) out_.line("PK2CPP_KEEP_ROLLED");
  }
  out_.open("for (" + aligned(clauses) + ") {");
  block(loop.body);
  out_.close("}");
  variables_.close_block();
}

void FunctionWriter::write(const While& loop) {
  out_.open("while (" + expressions_.loose(loop.condition).whole() + ") {");
  block(loop.body);
  out_.close("}");
}

void FunctionWriter::write(const Break& /*jump*/) { out_.line("break;"); }
void FunctionWriter::write(const Continue& /*jump*/) { out_.line("continue;"); }

void FunctionWriter::write(const Return& exit) {
  if (!exit.value || (exit.value->type().is(TypeKind::None) && exit.value->operands().empty() &&
                      exit.value->effect() == Effect::Pure)) {
    out_.line("return;");
  } else {
    out_.line("return " + expressions_.loose(*exit.value).whole() + ";");
  }
}

void FunctionWriter::write(const Assert& /*check*/) {
  throw std::logic_error("an assert reached codegen without insert_checks or drop_asserts");
}

}  // namespace pk2cpp::codegen
