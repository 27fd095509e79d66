#include "ir/printer.hpp"

#include <fmt/core.h>

#include <array>

#include "ir/text.hpp"

namespace pk2cpp::ir {
namespace {

constexpr std::array pattern_names = {"for", "reduce", "scan"};
constexpr std::array level_names = {"launch",      "team_thread",    "thread_vector",
                                    "team_vector", "team_thread_md", "host"};
constexpr std::array schedule_names = {"written", "brief",      "walk",    "one pass",
                                       "teams",   "one kernel", "product", "crew",
                                       "split",   "shares",     "turns",   "lanes"};
constexpr std::array kind_names = {"host", "launcher", "device"};

template <class Names, class Enum>
std::string_view pick(const Names& names, Enum value) {
  return names.at(static_cast<std::size_t>(value));
}

std::string in_quotes(std::string_view text) {
  std::string shown = "\"";
  for (const unsigned char c : text) {
    const bool is_plain = c >= ' ' && c != '"' && c != '\\';
    shown += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02x}", c);
  }
  return shown + '"';
}

std::string show_literal(const Literal& literal) {
  return std::visit(Overloaded{[](Integer value) { return to_string(value); },
                               [](double value) { return fmt::format("{:#}", value); },
                               [](std::complex<double> z) {
                                 return fmt::format("({}{:+}j)", z.real(), z.imag());
                               },
                               [](const std::string& text) { return in_quotes(text); }},
                    literal);
}

class Printer {
 public:
  Printer(const Module& module, bool numbered) : module_(module), numbered_(numbered) {}

  std::string run(const Block& block) {
    write(block);
    return std::move(text_);
  }

  std::string run() {
    for (std::size_t i = 0; i < module_.symbols.size(); ++i) {
      if (const auto& value = module_.symbols[i].constant) {
        line("constant {} = {}", typed(static_cast<SymbolId>(i)), show_literal(*value));
      }
    }
    for (const Record& record : module_.records) {
      line("record {}({})", record.name,
           separated(record.fields, ", ", [](const Record::Member& field) {
             return field.name + ": " + to_string(field.type);
           }));
    }
    for (std::size_t i = 0; i < module_.functions.size(); ++i) {
      const auto id = static_cast<FunctionId>(i);
      const Function& function = module_[id];
      if (!text_.empty()) text_ += '\n';
      line("{} {}({}) -> {}{}:", module_.entry == id ? "entry" : pick(kind_names, function.kind),
           name(id), typed(function.parameters), to_string(function.result),
           function.has_lanes ? " with lanes" : "");
      for (const Expr& check : function.checks) line("  check {}", show(check));
      for (const Function::Version& general : function.general)
        line("  general {} if {}", show(general.call), show(*general.values));
      for (const auto& [types, values, call] : function.versions) {
        line("  version {}{}{}", show(call), types ? " for " + show(*types) : "",
             values ? " if " + show(*values) : "");
      }
      write(function.body);
    }
    return std::move(text_);
  }

 private:
  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    text_.append(2 * depth_, ' ').append(fmt::format(format, std::forward<Values>(values)...));
    text_ += '\n';
  }

  template <class Id>
  std::string name(Id id) const {
    if (!numbered_) return module_[id].name;
    return fmt::format("{}.{}", module_[id].name, static_cast<std::uint32_t>(id));
  }

  std::string typed(SymbolId id) const {
    const Symbol& symbol = module_[id];
    return fmt::format("{}: {}{}", name(id), symbol.reference ? "ref " : "",
                       to_string(symbol.type));
  }

  std::string typed(const std::vector<SymbolId>& ids) const {
    return separated(ids, ", ", [&](SymbolId id) { return typed(id); });
  }

  std::string show(const std::vector<Expr>& exprs) const {
    return separated(exprs, ", ", [&](const Expr& expr) { return show(expr); });
  }

  std::string show(const Expr& expr) const {
    const auto applied = [&](std::string_view head) {
      return fmt::format("{}({})", head, show(expr.operands()));
    };
    const std::string type = to_string(expr.type());
    return std::visit(
        Overloaded{
            [&](const Constant& op) {
              const std::string value = op.value ? show_literal(*op.value) : "";
              const bool is_evident = expr.type().is_weak() || !expr.type().is(TypeKind::Number);
              return op.value && is_evident ? value : fmt::format("{}{{{}}}", type, value);
            },
            [&](const Variable& op) { return name(op.symbol); },
            [&](const Element&) {
              return fmt::format("{}[{}]", show(expr[0]),
                                 show({expr.operands().begin() + 1, expr.operands().end()}));
            },
            [&](const Field& op) { return fmt::format("{}.field{}", show(expr[0]), op.index); },
            [&](const Aggregate&) { return applied(type); },
            [&](const Unary& op) {
              return applied(fmt::format("{}{}", name_of(op.op), op.op == UnaryOp::Not ? " " : ""));
            },
            [&](const Binary& op) {
              return fmt::format("({} {} {})", show(expr[0]), name_of(op.op), show(expr[1]));
            },
            [&](const Cast&) { return applied(type); },
            [&](const Select&) { return applied("select"); },
            [&](const Math& op) { return applied(name_of(op.function)); },
            [&](const Call& op) { return applied(name(op.function)); },
            [&](const External& op) { return applied(op.name); },
            [&](const Intrinsic& op) { return applied(name_of(op.builtin)); },
            [&](const Atomic& op) { return applied(fmt::format("atomic_{}", name_of(op.op))); }},
        expr.operation());
  }

  void write(const Block& block) {
    ++depth_;
    for (const Stmt& stmt : block) std::visit([&](const auto& node) { write(node); }, stmt.node);
    --depth_;
  }

  void write(const Comment& comment) {
    if (!comment.text.empty()) line("#{}", comment.text);
  }
  void write(const Declare& declare) {
    line("var {}{}", typed(declare.symbol), declare.value ? " = " + show(*declare.value) : "");
  }
  void write(const Assign& assign) {
    line("{}{} = {}", assign.indivisible ? "indivisibly " : "", show(assign.target),
         show(assign.value));
  }
  void write(const Evaluate& evaluate) { line("{}", show(evaluate.value)); }
  void write(const Break& /*jump*/) { line("break"); }
  void write(const Continue& /*jump*/) { line("continue"); }
  void write(const Return& exit) { line("return{}", exit.value ? " " + show(*exit.value) : ""); }
  void write(const Assert& check) {
    line("assert {}, {}", show(check.condition), in_quotes(check.message));
  }

  void write(const If& choice) {
    for (const If::Branch& branch : choice.branches) {
      line("{} {}:", &branch == &choice.branches.front() ? "if" : "elif", show(branch.condition));
      write(branch.body);
    }
    if (!choice.otherwise.empty()) line("else:");
    write(choice.otherwise);
  }

  void write(const For& loop) {
    line("for {} in {}({}):", name(loop.index), loop.independent ? "map" : "range",
         show({loop.start, loop.stop, loop.step}));
    write(loop.body);
  }

  void write(const While& loop) {
    line("while {}:", show(loop.condition));
    write(loop.body);
  }

  void write(const Parallel& parallel) {
    std::string clauses;
    for (const Accumulator& partial : parallel.accumulators) {
      clauses += fmt::format(", {} {}{} into {}", name_of(partial.reducer), typed(partial.symbol),
                             partial.observed ? " observed" : "", name(partial.result));
    }
    if (parallel.is_final) clauses += ", final " + name(*parallel.is_final);
    if (parallel.final_call) clauses += ", then " + show(*parallel.final_call);
    if (parallel.schedule != Schedule::AsWritten)
      clauses += fmt::format(", as {}", pick(schedule_names, parallel.schedule));
    line("parallel {} {} in {}({}){}:", pick(pattern_names, parallel.pattern),
         typed(parallel.indices), pick(level_names, parallel.level), show(parallel.domain),
         clauses);
    write(parallel.body);
  }

  void write(const Single& single) {
    line("single per {} of {}{}{}:", single.per_team ? "team" : "thread", show(single.team),
         single.broadcast.empty() ? "" : ", broadcast ",
         separated(single.broadcast, ", ", [&](SymbolId id) { return name(id); }));
    write(single.body);
  }

  const Module& module_;
  bool numbered_;
  std::string text_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string print(const Module& module) { return Printer(module, true).run(); }

std::string print(const Block& block, const Module& module) {
  return Printer(module, false).run(block);
}

}  // namespace pk2cpp::ir
