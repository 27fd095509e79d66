// Writes one function.
#pragma once

#include <string>
#include <vector>

#include "codegen/expressions.hpp"
#include "codegen/writer.hpp"

namespace pk2cpp::codegen {

class FunctionWriter {
 public:
  FunctionWriter(const ir::Module& module, const Outline& outline, ir::FunctionId id, Writer& out);

  /// The struct that holds a launch's kernel, in a library.
  struct Home {
    std::vector<std::string> arguments;  // The fields that the launcher's parameters have become.
    std::vector<std::string> taken;      // Names that a variable must not hide.
    std::string tag;
    std::string member_type;            // What to call the type of a member of a team.
    std::vector<std::string> generics;  // The template parameters of the arguments.
  };

  /// Each writer does one of the four.
  void write_declaration();
  void write_definition();
  void write_members(const ir::Parallel& launch, const Home& home);
  std::string plan_in(const ir::Parallel& launch, const Home& home);

 private:
  // function.cpp
  void signature(std::string_view ending);
  std::string parameter(ir::SymbolId id, const std::string& type);

  // statements.cpp
  void block(const ir::Block& statements);
  void write(const ir::Comment& comment);
  void write(const ir::Declare& declare);
  void write(const ir::Assign& assign);
  void write(const ir::Evaluate& evaluate);
  void write(const ir::If& choice);
  void write(const ir::For& loop);
  void write(const ir::While& loop);
  void write(const ir::Break& jump);
  void write(const ir::Continue& jump);
  void write(const ir::Return& exit);
  void write(const ir::Assert& check);
  Code evaluate_once(const ir::Expr& expr, std::string_view name,
                     ir::Scalar held = ir::Scalar::Int64);

  // parallel.cpp
  struct Reduction;
  struct Dispatch;
  void write(const ir::Parallel& parallel);
  void write(const ir::Single& single);
  Reduction prepare_reduction(const ir::Parallel& parallel);
  Dispatch nested_dispatch(const ir::Parallel& parallel, const Reduction& reduction);
  void launch(const ir::Parallel& parallel, const Reduction& reduction);
  void launch_final(const ir::Parallel& parallel);
  std::vector<std::string> body_parameters(const ir::Parallel& parallel, const Reduction& reduction,
                                           const std::string& member_type);
  std::string open_lambda(const ir::Parallel& parallel, const Reduction& reduction);
  void finish_lambda(const ir::Parallel& parallel, const Reduction& reduction);
  void dispatch(const ir::Parallel& parallel, const Reduction& reduction, const Dispatch& form);
  void launch_by_plan(const ir::Parallel& parallel, const Reduction& reduction);
  void move_in(const Home& home);

  // runners.cpp
  std::vector<std::string> runner_parameters(const ir::Parallel& parallel);
  ir::Parallel write_loads(ir::Parallel parallel, std::vector<std::string>& arguments);
  void run_by_runner(const ir::Parallel& whole);

  // plan.cpp
  struct Stage {
    std::string name;
    ir::Parallel part;
  };
  static std::vector<Stage> stages_of(const ir::Parallel& launch);
  std::string plan_of(const ir::Parallel& launch);
  std::vector<std::string> slot_parameters(const ir::Parallel& launch);

  const ir::Module& module_;
  const Outline& outline_;
  ir::FunctionId id_;
  const ir::Function& function_;
  Writer& out_;
  Variables variables_;
  Expressions expressions_;
  std::unordered_map<ir::SymbolId, std::string> template_parameters_;
  std::unordered_map<ir::SymbolId, std::string> callers_views_;  // Their types, in a library.
};

}  // namespace pk2cpp::codegen
