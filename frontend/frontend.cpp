#include "frontend/frontend.hpp"

#include <algorithm>
#include <utility>

#include "frontend/check/finish.hpp"
#include "frontend/dialects/common/math.hpp"
#include "frontend/dialects/cpp/dialect.hpp"
#include "frontend/dialects/dace/dialect.hpp"
#include "frontend/dialects/numpy/dialect.hpp"
#include "frontend/dialects/pykokkos/dialect.hpp"
#include "frontend/dialects/python/dialect.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/modules.hpp"
#include "frontend/lower/statements.hpp"
#include "frontend/state/selection.hpp"
#include "frontend/syntax/limits.hpp"

namespace pk2cpp::frontend {
namespace {

using Build = std::function<void(Context&)>;

const Language& whole_language() {
  static const Language language({&python::dialect(), &numpy::dialect(), &pykokkos::dialect(),
                                  &dace::dialect(), &cpp::dialect()});
  return language;
}

struct Outcome {
  ir::Module module;
  Diagnostics diagnostics;
};

/// The comments at the top of the file, up to the first blank line, and its docstring.
std::vector<std::string> file_comments(const syntax::Block& tree) {
  if (tree.empty()) return {};
  std::vector<std::string> comments = tree[0].comments.before;
  std::erase(comments, "");
  return comments_of(tree, std::move(comments));
}

void add_records(Context& cx) {
  for (Instance& instance : cx.knowledge.instances) {
    const syntax::Stmt& definition = *instance.type->definition;
    std::vector<std::string> comments(
        std::find(definition.comments.before.rbegin(), definition.comments.before.rend(), "")
            .base(),
        definition.comments.before.end());
    ir::Record& record = cx.module.records.emplace_back(
        ir::Record{definition.text, {}, comments_of(definition.blocks[0], std::move(comments))});
    record.external = instance.foreign != nullptr;
    for (Instance::Field& field : instance.fields)
      record.fields.push_back({field.name, *field.inference.current(), field.initial});
  }
}

/// Lowers the top level of a module that is `tree`, or that `build` stands for.
void lower_once(Context& cx, Span start, const syntax::Block& tree, const Build& build) {
  Frame& frame = cx.add_frame("top_level", ir::FunctionKind::Host, start);
  const auto [locals, added] = cx.knowledge.locals.try_emplace(&tree);
  if (added) locals->second = survey_locals(tree);
  cx.frame = &frame;
  cx.scope = &cx.add_scope("__main__", locals->second, nullptr);
  cx.scope->name = "__main__";
  cx.scope->folder = cx.knowledge.folder;
  cx.module.comments = file_comments(tree);
  cx.module.space = cx.knowledge.options.space.value_or(ir::Space::Default);
  frame.function.body = cx.collect([&] { cx.attempt([&] { build(cx); }); });
  if (cx.round.library || cx.diagnostics.failed()) frame.function.body.clear();
  finish_function(cx, frame);
  if (!cx.round.library) cx.module.entry = frame.id;
  add_records(cx);
  cx.diagnostics.append(cx.round.import_errors);
}

/// Gives the first assignment of something whose type is still changing, if there is one.
std::optional<Span> settle(Knowledge& knowledge) {
  std::optional<Span> unsettled;
  const auto visit = [&](Inference& inference) {
    const Span span = inference.first_assignment();
    if (!inference.settle() && (!unsettled || span < *unsettled)) unsettled = span;
  };
  for (auto& entry : knowledge.inferences) visit(entry.second);
  for (Instance& instance : knowledge.instances) {
    for (Instance::Field& field : instance.fields) visit(field.inference);
    instance.settings.clear();
  }
  for (auto& entry : knowledge.classes) entry.second = {entry.first};
  return unsettled;
}

/// A library keeps the objects that its host code made, which no later round makes again.
void forget_types(Knowledge& knowledge, bool library) {
  knowledge.inferences.clear();
  knowledge.merged.clear();
  knowledge.aliases.clear();
  knowledge.array_facts.clear();
  for (Instance& instance : knowledge.instances) {
    if (instance.foreign == nullptr && !(library && instance.is_on_host))
      instance = {instance.type, instance.is_on_host};
  }
}

Outcome lower_until_settled(Knowledge& knowledge, Span start, const syntax::Block& tree,
                            bool library, const Build& build) {
  for (int count = 1;; ++count) {
    Round round{library};
    Context cx(knowledge, round);
    cx.language().tell(&Dialect::begin_round, cx);
    lower_once(cx, start, tree, build);
    const std::optional<Span> unsettled = settle(knowledge);
    if (cx.round.restart) {
      cx.round.redo = true;
      forget_types(knowledge, library);
    }
    if ((unsettled || cx.round.redo) && count < limits::inference_rounds) continue;
    if ((unsettled || cx.round.redo) && !cx.diagnostics.failed()) {
      cx.diagnostics.error(
          Diag::Limit, unsettled.value_or(start),
          fmt::format("the type of this has not settled after the limit of {} passes; annotate it",
                      limits::inference_rounds));
    }
    return {std::move(cx.module), std::move(cx.diagnostics)};
  }
}

/// The module's name if Python could import it under that name.
std::string namespace_for(const std::filesystem::path& path) {
  const std::string stem = path.stem().string();
  const bool plain = std::all_of(stem.begin(), stem.end(), [](unsigned char c) {
    return (c < 0x80 && std::isalnum(c) != 0) || c == '_';
  });
  return plain && !stem.empty() && std::isalpha(static_cast<unsigned char>(stem[0])) != 0
             ? stem
             : "kernels";
}

/// Whether running the module's top level could call anything, and so launch or construct.
bool makes_calls(const syntax::Block& block) {
  bool found = false;
  for (const syntax::Stmt& stmt : block) {
    for (const syntax::Expr& expr : stmt.exprs)
      syntax::walk(expr,
                   [&](const syntax::Expr& part) { found |= part.is(syntax::ExprKind::Call); });
    found = found || std::ranges::any_of(stmt.blocks, makes_calls);
  }
  return found;
}

const Diagnostic* first_outside_subset(const Diagnostics& diagnostics) {
  const auto& all = diagnostics.all();
  const auto found = std::find_if(all.begin(), all.end(), [](const Diagnostic& diagnostic) {
    return diagnostic.kind == Diag::HostUnsupported;
  });
  return found == all.end() ? nullptr : &*found;
}

}  // namespace

bool has_main_block(const syntax::Block& tree) {
  return std::any_of(tree.begin(), tree.end(), is_main_block);
}

std::optional<ir::Module> lower(const SourceFile& file, const syntax::Block& tree, Goal goal,
                                const Options& options, Sources& sources,
                                Diagnostics& diagnostics) {
  Knowledge knowledge{whole_language(), sources, options,
                      std::filesystem::path(file.path()).parent_path()};
  knowledge.habits.survey(tree);
  // Even a library starts as a program, whose launches give the kernels their types.
  Outcome outcome;
  if (goal != Goal::Library || makes_calls(tree)) {
    outcome = lower_until_settled(knowledge, {file.id()}, tree, false, [&](Context& cx) {
      lower_block(cx, tree, syntax::docstring(tree) != nullptr ? 1 : 0);
    });
  }
  const Diagnostic* outside = first_outside_subset(outcome.diagnostics);
  if (goal == Goal::Program && outside != nullptr) {
    // Python would meet any other error too.
    const bool is_only_the_host = std::cmp_equal(
        std::ranges::count(outcome.diagnostics.all(), Diag::HostUnsupported, &Diagnostic::kind),
        outcome.diagnostics.error_count());
    for (Diagnostic diagnostic : outcome.diagnostics.all()) {
      if (diagnostic.kind == Diag::HostUnsupported && is_only_the_host)
        diagnostic.text += "; 'python -m pk2cpp' runs any host code";
      diagnostics.add(std::move(diagnostic));
    }
    return std::nullopt;
  }
  std::optional<Span> fallback_cause;
  if (goal == Goal::Library || outside != nullptr) {
    if (goal != Goal::Library) {
      fallback_cause = outside->span;
      diagnostics.warning(outside->kind, outside->span,
                          outside->text + "; writing the kernels as a library instead");
    }
    outcome = {};
    knowledge.inferences.clear();
    knowledge.merged.clear();
    outcome = lower_until_settled(knowledge, {file.id()}, tree, true, [&](Context& cx) {
      declare_module(cx, tree);
      cx.language().tell(&Dialect::add_to_library, cx, tree);
      check_selection(cx);
    });
    outcome.module.library_name = namespace_for(file.path());
    outcome.module.requests.clear();
  }
  for (Diagnostic diagnostic : outcome.diagnostics.all()) {
    if (fallback_cause && diagnostic.severity == Severity::Error) {
      diagnostic.note(*std::exchange(fallback_cause, std::nullopt),
                      "this keeps the file from being a program, so its kernels may lack the types "
                      "of their launches");
    }
    diagnostics.add(std::move(diagnostic));
  }
  return diagnostics.failed() ? std::nullopt : std::optional(std::move(outcome.module));
}

std::optional<ir::Module> lower_hosted(const Build& build, const Options& options, Sources& sources,
                                       Diagnostics& diagnostics) {
  const syntax::Block no_code;
  Knowledge knowledge{whole_language(), sources, options, {}};
  Outcome outcome = lower_until_settled(knowledge, {}, no_code, true, [&](Context& cx) {
    cx.module.hosted = true;
    cx.module.library_name = "kernels";
    build(cx);
  });
  diagnostics.append(outcome.diagnostics);
  return diagnostics.failed() ? std::nullopt : std::optional(std::move(outcome.module));
}

}  // namespace pk2cpp::frontend
