#include "frontend/lower/modules.hpp"

#include <algorithm>

#include "frontend/lower/bindings.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/names.hpp"
#include "frontend/lower/statements.hpp"
#include "frontend/syntax/decode.hpp"
#include "frontend/syntax/limits.hpp"
#include "frontend/syntax/parser.hpp"

namespace pk2cpp::frontend {
namespace {

namespace fs = std::filesystem;
using syntax::ExprKind;
using syntax::StmtKind;

const Knowledge::ParsedFile& parsed(Context& cx, const fs::path& path) {
  const auto [entry, added] = cx.knowledge.imported.try_emplace(path);
  Knowledge::ParsedFile& file = entry->second;
  if (added) {
    const SourceFile* source = syntax::load(path.string(), cx.knowledge.sources, file.diagnostics);
    if (source != nullptr) file.tree = syntax::parse(*source, file.diagnostics);
    if (file.tree) cx.knowledge.habits.survey(*file.tree);
    // Code that was lowered before this file was surveyed may have assumed too much.
    cx.round.redo |= cx.module.functions.size() > 1;
  }
  return file;
}

Scope& add_module(Context& cx, const syntax::Block& tree, const fs::path& path,
                  const std::string& name, bool is_package) {
  const auto [locals, added] = cx.knowledge.locals.try_emplace(&tree);
  if (added) locals->second = survey_locals(tree);
  Scope& module = cx.add_scope(path.string(), locals->second, nullptr);
  module.frame = &cx.round.frames.front();
  module.folder = path.parent_path();
  module.name = name;
  module.is_package = is_package;
  cx.round.modules[path] = &module;

  const Override inside(cx.scope, &module);
  const Override top(cx.frame, module.frame);
  const Override unconditional(cx.regions.current, 0);
  const Override deeper(cx.depths.calls, cx.depths.calls + 1);
  declare_module(cx, tree);
  return module;
}

/// The module or package at `stem`, a path without its ".py".
Scope* find_module(Context& cx, const fs::path& stem, const std::string& name, Span span) {
  std::error_code ignored;
  fs::path path = (stem / "__init__.py").lexically_normal();
  const bool is_package =
      fs::is_regular_file(path, ignored) || !fs::is_regular_file(fs::path(stem) += ".py", ignored);
  if (!is_package) path = (fs::path(stem) += ".py").lexically_normal();
  if (const auto found = cx.round.modules.find(path); found != cx.round.modules.end())
    return found->second;
  if (is_package && !fs::is_directory(stem.empty() ? "." : stem, ignored)) return nullptr;
  if (cx.depths.calls >= limits::import_depth)
    cx.refuse(Diag::Limit, span, "imports nest deeper than the limit of {}", limits::import_depth);

  static const syntax::Block no_code;
  const Knowledge::ParsedFile* file =
      fs::is_regular_file(path, ignored) ? &parsed(cx, path) : nullptr;
  if (file != nullptr && !file->tree) {
    cx.round.import_errors.append(file->diagnostics);
    throw Refusal{};
  }
  return &add_module(cx, file != nullptr ? *file->tree : no_code, path, name, is_package);
}

Value import_submodule(Context& cx, const Value& parent, const std::string& name, Span span) {
  Scope* const* package = parent.as<Scope*>();
  if (package == nullptr) return attribute(cx, parent, name, span);
  if ((*package)->is_package && !(*package)->bindings.contains(name)) {
    if (Scope* module =
            find_module(cx, (*package)->folder / name, (*package)->name + "." + name, span)) {
      (*package)->bindings[name].value = Value(module, span);
    }
  }
  return read_member(cx, **package, name, span);
}

/// Each module along a dotted name. One that pk2cpp does not know is only a name, refused when
/// used.
Values import_path(Context& cx, std::string_view dotted, Span span) {
  Values modules;
  if (dotted.starts_with('.')) {
    fs::path folder = module_of(*cx.scope).folder;
    for (dotted.remove_prefix(1); dotted.starts_with('.'); dotted.remove_prefix(1)) folder /= "..";
    Scope* package = find_module(cx, folder, folder.filename().string(), span);
    if (package == nullptr)
      cx.refuse(Diag::UndefinedName, span, "there is no package to import from here");
    modules.emplace_back(package, span);
  }
  while (!dotted.empty()) {
    const std::string part(dotted.substr(0, dotted.find('.')));
    dotted.remove_prefix(std::min(dotted.size(), part.size() + 1));
    if (!modules.empty()) {
      modules.push_back(import_submodule(cx, modules.back(), part, span));
    } else if (const Catalogue::Library* library = cx.catalogue().library(part)) {
      modules.emplace_back(Named{library->name}, span);
    } else if (Scope* module = find_module(cx, cx.knowledge.folder / part, part, span)) {
      modules.emplace_back(module, span);
    } else {
      modules.emplace_back(Named{std::string(foreign_prefix) + part}, span);
    }
  }
  return modules;
}

/// Gives `name` what `member` is in `module`. A member that is no constant stays unusable, but only
/// its use is refused.
void import_member(Context& cx, const Value& module, const std::string& member,
                   const std::string& name, Span span) {
  Scope* const* scope = module.as<Scope*>();
  if (scope != nullptr && (*scope)->locals->contains(member) && !(*scope)->is_package &&
      !(*scope)->bindings[member].value) {
    cx.scope->bindings[name].unavailable = true;
    return;
  }
  const Value value = import_submodule(cx, module, member, span);
  if (value.is(TypeKind::List) && cx.knowledge.habits.escaping_names.contains(name))
    cx.unsupported(span, "changing a list of another module");
  bind_name(cx, name, value, span);
}

void import_all(Context& cx, const Value& module, Span span) {
  if (const auto* library = module.as<Named>())
    return cx.scope->star_imports.push_back(library->path);
  const Scope& source = **module.as<Scope*>();
  if (&source == cx.scope) return;
  if (source.locals->contains("__all__"))
    cx.unsupported(span, "'import *' from a module that has '__all__'");
  std::vector<std::string> names;
  for (const auto& entry : source.locals->bindings) names.push_back(entry.first);
  for (const auto& entry : source.bindings) names.push_back(entry.first);
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  for (const std::string& name : names) {
    if (!name.starts_with('_') && name != "*")
      cx.attempt([&] { import_member(cx, module, name, name, span); });
  }
  cx.scope->star_imports.insert(cx.scope->star_imports.end(), source.star_imports.begin(),
                                source.star_imports.end());
}

/// Whether all that `stmt` does could be worked out without running it.
bool declare(Context& cx, const syntax::Stmt& stmt) {
  if (stmt.is(StmtKind::Pass) ||
      (stmt.is(StmtKind::Expression) && stmt.exprs[0].is(ExprKind::String)))
    return true;
  if (is_main_block(stmt) || stmt.is(StmtKind::Try)) {
    // A library's kernels may use the constants of its main block, and imports that are guarded.
    if (stmt.is(StmtKind::Try) || cx.scope->name == "__main__") {
      for (const syntax::Stmt& inner : stmt.blocks[0]) declare(cx, inner);
    }
    return is_main_block(stmt);
  }
  const bool defines = stmt.is(StmtKind::Import) || stmt.is(StmtKind::ImportFrom) ||
                       stmt.is(StmtKind::Def) || stmt.is(StmtKind::Class) ||
                       stmt.is(StmtKind::Assign) || stmt.is(StmtKind::AnnAssign);
  const Override quiet(cx.diagnostics, Diagnostics{});
  bool bound = true;
  if (defines) cx.collect([&] { lower_statement(cx, stmt); });
  const auto check = [&](const syntax::Stmt& part) {
    for_each_bound_name(part, [&](const std::string& name) {
      Binding& binding = cx.scope->bindings[name];
      const bool current = defines && binding.value && binding.span.begin >= stmt.span.begin;
      binding.unavailable = !current && !stmt.is(StmtKind::Def) && !stmt.is(StmtKind::Import) &&
                            (!stmt.is(StmtKind::ImportFrom) || !binding.value);
      if (binding.unavailable && cx.diagnostics.failed())
        binding.obstacle = cx.diagnostics.all().front();
      bound &= !binding.unavailable || stmt.is(StmtKind::ImportFrom);
    });
  };
  check(stmt);
  if (!defines)
    for (const syntax::Block& nested : stmt.blocks) syntax::walk(nested, check);
  const bool stores = (stmt.is(StmtKind::Assign) || stmt.is(StmtKind::AnnAssign)) &&
                      !stmt.exprs[0].is(ExprKind::Name) && !stmt.exprs[0].is_sequence();
  return defines && bound && !stores;
}

}  // namespace

Scope& own_module(Context& cx, const std::string& name, std::string_view text) {
  if (const auto found = cx.round.modules.find(name); found != cx.round.modules.end())
    return *found->second;
  const auto [entry, added] = cx.knowledge.imported.try_emplace(name);
  Knowledge::ParsedFile& file = entry->second;
  if (added)
    file.tree = syntax::parse(cx.knowledge.sources.add(name, std::string(text)), file.diagnostics);
  return add_module(cx, file.tree.value(), name, name, false);
}

bool is_main_block(const syntax::Stmt& stmt) {
  if (!stmt.is(StmtKind::If) || !stmt.exprs[0].is(ExprKind::Compare)) return false;
  const std::vector<syntax::Expr>& parts = stmt.exprs[0].parts;
  return parts.size() == 3 && parts[1].op == Operator::Equal &&
         std::min(parts[0].text, parts[2].text) == "__main__" &&
         std::max(parts[0].text, parts[2].text) == "__name__";
}

void lower_import(Context& cx, const syntax::Stmt& stmt) {
  if (stmt.is(StmtKind::Import)) {
    for (const syntax::Expr& alias : stmt.exprs) {
      const std::string& dotted = alias.parts[0].text;
      const Values modules = import_path(cx, dotted, alias.span);
      const bool renamed = alias.parts[1].present();
      bind_name(cx, renamed ? alias.parts[1].text : dotted.substr(0, dotted.find('.')),
                renamed ? modules.back() : modules.front(), alias.span);
    }
    return;
  }
  const Value module = import_path(cx, stmt.text, stmt.span).back();
  if (module.as<Named>() == nullptr && module.as<Scope*>() == nullptr)
    cx.refuse(Diag::UndefinedName, stmt.span, "'{}' is not a module", stmt.text);
  for (const syntax::Expr& alias : stmt.exprs) {
    const std::string& member = alias.parts[0].text;
    if (member == "*") return import_all(cx, module, alias.span);
    import_member(cx, module, member, alias.parts[1].present() ? alias.parts[1].text : member,
                  alias.span);
  }
}

void declare_module(Context& cx, const syntax::Block& tree) {
  const Override declaring(cx.declaring, true);
  for (const syntax::Stmt& stmt : tree) {
    if (!declare(cx, stmt) && !cx.round.library) {
      cx.round.import_errors.error(
          Diag::HostUnsupported, stmt.span,
          "code that runs when a module is imported is not supported in translated host code");
    }
  }
}

}  // namespace pk2cpp::frontend
