// Runs Clang. Its parser is kept open at the end of the input, so that a header is read once and
// each question about it costs only a few lines more.
#include <clang/AST/ASTConsumer.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Parse/Parser.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>
#include <clang/Tooling/Tooling.h>

#include "frontend/dialects/cpp/plugin/describe.hpp"

namespace pk2cpp::frontend::cpp {
namespace {

using namespace clang;
using Words = std::vector<std::string>;

class FaultCollector : public DiagnosticConsumer {
 public:
  const Sema* sema = nullptr;

  Faults take() { return std::exchange(faults_, {}); }

  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic& diagnostic) override {
    if (level != DiagnosticsEngine::Note) after_error_ = level >= DiagnosticsEngine::Error;
    if (!after_error_) return;
    SmallString<256> text;
    diagnostic.FormatDiagnostic(text);
    Message message{"", 0, 0, std::string(text)};
    if (diagnostic.hasSourceManager())
      message = message_at(diagnostic.getSourceManager(), diagnostic.getLocation(), message.text);
    if (level == DiagnosticsEngine::Note) {
      if (!faults_.empty()) faults_.back().notes.push_back(std::move(message));
      return;
    }
    const unsigned id = diagnostic.getID();
    const bool ambiguous =
        id == diag::err_ovl_ambiguous_call || id == diag::err_ovl_ambiguous_member_call ||
        id == diag::err_ovl_ambiguous_init || id == diag::err_ovl_ambiguous_conversion_in_cast;
    faults_.push_back(
        {std::move(message), {}, ambiguous, sema != nullptr && sema->inTemplateInstantiation()});
  }

 private:
  Faults faults_;
  bool after_error_ = false;
};

/// A compiler, as Clang's driver would set it up for a command line.
class Compiler : private tooling::ToolAction {
 public:
  FaultCollector faults;
  CompilerInstance instance;

  Compiler() { disk_->pushOverlay(memory_); }

  void add_file(const std::string& path, const std::string& text) {
    memory_->addFile(path, 0, llvm::MemoryBuffer::getMemBufferCopy(text));
  }

  bool configure(const Words& flags, const Words& job) {
    // The driver finds Clang's own headers, and the standard library, from its path.
    Words words = {std::string(PK2CPP_CLANG_ROOT) + "/bin/clang++", "-w", "-fno-spell-checking",
                   "-fno-caret-diagnostics", "-ftemplate-backtrace-limit=0"};
    words.insert(words.end(), flags.begin(), flags.end());
    words.insert(words.end(), job.begin(), job.end());
    const auto files = llvm::makeIntrusiveRefCnt<FileManager>(FileSystemOptions(), disk_);
    tooling::ToolInvocation invocation(std::move(words), this, files.get(),
                                       std::make_shared<PCHContainerOperations>());
    invocation.setDiagnosticConsumer(&faults);
    return invocation.run();
  }

 private:
  bool runInvocation(std::shared_ptr<CompilerInvocation> invocation, FileManager* files,
                     std::shared_ptr<PCHContainerOperations> /*containers*/,
                     DiagnosticConsumer* /*consumer*/) override {
    invocation->getFrontendOpts().DisableFree = false;
    instance.getInvocation() = *invocation;
    instance.setVirtualFileSystem(disk_);
    instance.setFileManager(files);
    instance.createDiagnostics(&faults, /*ShouldOwnClient=*/false);
    instance.createSourceManager();
    return true;
  }

  IntrusiveRefCntPtr<llvm::vfs::InMemoryFileSystem> memory_ = new llvm::vfs::InMemoryFileSystem;
  IntrusiveRefCntPtr<llvm::vfs::OverlayFileSystem> disk_ =
      new llvm::vfs::OverlayFileSystem(llvm::vfs::getRealFileSystem());
};

class OpenUnit final : public Unit {
 public:
  ~OpenUnit() override {
    parser_.reset();
    compiler_.faults.sema = nullptr;
    if (begun_) action_.EndSourceFile();
  }

  Faults start(const Words& flags) {
    CompilerInstance& instance = compiler_.instance;
    const std::string main = add_input("template <class T> T pk2cpp_value();\n");
    begun_ = compiler_.configure(flags, {"-fsyntax-only", main}) && instance.createTarget() &&
             action_.BeginSourceFile(instance, instance.getFrontendOpts().Inputs[0]);
    if (!begun_) {
      Faults faults = compiler_.faults.take();
      return faults.empty() ? Faults{{{"", 0, 0, "Clang did not start"}}} : faults;
    }
    Preprocessor& preprocessor = instance.getPreprocessor();
    preprocessor.enableIncrementalProcessing();
    instance.createSema(TU_Complete, nullptr);
    compiler_.faults.sema = &sema();
    parser_ = std::make_unique<Parser>(preprocessor, sema(), /*SkipFunctionBodies=*/false);
    preprocessor.EnterMainSourceFile();
    if (ExternalASTSource* precompiled = context().getExternalSource())
      precompiled->StartTranslationUnit(&instance.getASTConsumer());
    parser_->Initialize();
    return parse();
  }

  Faults read(const std::string& text) override {
    SourceManager& sources = context().getSourceManager();
    const FileEntryRef file = *sources.getFileManager().getOptionalFileRef(add_input(text + "\n"));
    // Clang takes it that every file that includes another has this record.
    sema().getPreprocessor().getHeaderSearchInfo().getFileInfo(file);
    const SourceLocation from = sources.getLocForEndOfFile(sources.getMainFileID());
    sema().getPreprocessor().EnterSourceFile(sources.createFileID(file, from, SrcMgr::C_User),
                                             nullptr, from);
    parser_->ConsumeAnyToken();  // The end of the input before.
    return parse();
  }

  Words files() override {
    const SourceManager& sources = context().getSourceManager();
    Words paths;
    for (unsigned i = 0; i < sources.local_sloc_entry_size(); ++i) {
      const SrcMgr::SLocEntry& entry = sources.getLocalSLocEntry(i);
      if (!entry.isFile()) continue;
      const OptionalFileEntryRef file = entry.getFile().getContentCache().OrigEntry;
      if (file && !file->getName().starts_with(input_folder) &&
          !llvm::is_contained(paths, file->getName()))
        paths.emplace_back(file->getName());
    }
    return paths;
  }

  Declaration find(const std::string& scope, const std::string& name) override {
    using Kind = Declaration::Kind;
    Declaration result;
    const std::vector<NamedDecl*> found = lookup(scope_named(scope), name);
    if (found.empty()) {
      const MacroInfo* macro = sema().getPreprocessor().getMacroInfo(&context().Idents.get(name));
      if (scope.empty() && macro != nullptr)
        result = {Kind::Macro, place_of(macro->getDefinitionLoc())};
      return result;
    }
    for (const NamedDecl* declaration : found) {
      if (const FunctionDecl* function = declaration->getAsFunction())
        result.overloads.push_back(describe(*function));
    }
    NamedDecl* first = found[0];
    result.place = place_of(first->getLocation());
    result.kind = !result.overloads.empty()               ? Kind::Functions
                  : isa<NamespaceDecl>(first)             ? Kind::Namespace
                  : isa<TypeDecl>(first)                  ? Kind::Type
                  : isa<VarDecl, EnumConstantDecl>(first) ? Kind::Value
                  : isa<TemplateDecl>(first)              ? Kind::Template
                                                          : Kind::Other;
    if (const auto* type = dyn_cast<TypeDecl>(first))
      result.type = describe(context(), completed(context().getTypeDeclType(type)));
    return result;
  }

  Words members(const std::string& scope) override {
    Words names;
    SmallVector<DeclContext*> parts;
    DeclContext* whole = scope_named(scope);
    if (whole != nullptr) whole->collectAllContexts(parts);
    for (const DeclContext* part : parts) {
      // The global namespace of the precompiled header is large, and none of the user's.
      for (const Decl* member : scope.empty() ? part->noload_decls() : part->decls()) {
        const auto* named = dyn_cast<NamedDecl>(member);
        if (named != nullptr && named->getIdentifier() != nullptr && !named->isImplicit() &&
            !(scope.empty() && named->isFromASTFile()))
          names.push_back(named->getNameAsString());
      }
    }
    return names;
  }

  Layout layout(const std::string& type) override {
    const auto* record = dyn_cast_or_null<CXXRecordDecl>(scope_named(type));
    return record != nullptr && record->hasDefinition() ? describe(*record->getDefinition())
                                                        : Layout{};
  }

  Meaning resolve(const std::string& expression) override {
    const std::string name = fresh_name();
    Faults faults = read("void " + name + "() { namespace pk = pk2cpp; " + expression + "; }");
    if (!faults.empty()) return {std::move(faults)};
    const auto* probe = cast<FunctionDecl>(lookup(context().getTranslationUnitDecl(), name).at(0));
    const auto* last = dyn_cast<Expr>(cast<CompoundStmt>(probe->getBody())->body_back());
    if (last == nullptr || last->containsErrors())
      return {{{{"", 0, 0, "this is no valid expression"}}}};
    if (const FunctionDecl* callee = callee_of(*last)) completed(callee->getReturnType());
    return meaning_of(context(), *last);
  }

 private:
  Sema& sema() { return compiler_.instance.getSema(); }
  ASTContext& context() { return compiler_.instance.getASTContext(); }
  std::string fresh_name() { return "pk2cpp_probe_" + std::to_string(++count_); }

  Message place_of(SourceLocation location) {
    return message_at(context().getSourceManager(), location, "");
  }

  std::string add_input(const std::string& text) {
    std::string path = std::string(input_folder) + fresh_name() + ".cpp";
    compiler_.add_file(path, text);
    return path;
  }

  /// At the end of each input, Clang instantiates the templates that it used.
  Faults parse() {
    while (!parser_->ParseTopLevelDecl()) {
    }
    sema().getDiagnostics().Reset(/*soft=*/true);
    return compiler_.faults.take();
  }

  /// Instantiates the class, if that is still to do.
  QualType completed(QualType type) {
    const SourceManager& sources = context().getSourceManager();
    sema().isCompleteType(sources.getLocForStartOfFile(sources.getMainFileID()),
                          type.getNonReferenceType());
    return type;
  }

  std::vector<NamedDecl*> lookup(DeclContext* scope, StringRef name) {
    if (scope == nullptr) return {};
    LookupResult result(sema(), &context().Idents.get(name), {}, Sema::LookupOrdinaryName);
    result.suppressDiagnostics();
    sema().LookupQualifiedName(result, scope);
    std::vector<NamedDecl*> found;
    for (NamedDecl* declaration : result) found.push_back(declaration->getUnderlyingDecl());
    return found;
  }

  DeclContext* scope_named(StringRef name) {
    DeclContext* const global = context().getTranslationUnitDecl();
    DeclContext* scope = global;
    SmallVector<StringRef> steps;
    name.split(steps, "::", -1, /*KeepEmpty=*/false);
    for (const StringRef step : steps) {
      const std::vector<NamedDecl*> found = lookup(scope, step);
      scope = found.empty() ? nullptr : dyn_cast<NamespaceDecl>(found[0]);
    }
    if (scope != nullptr) return scope;
    const std::string alias = fresh_name();
    if (!read("using " + alias + " = " + name.str() + ";").empty()) return nullptr;
    const auto* type = cast<TypedefNameDecl>(lookup(global, alias).at(0));
    return completed(type->getUnderlyingType())->getAsTagDecl();
  }

  Compiler compiler_;
  SyntaxOnlyAction action_;
  std::unique_ptr<Parser> parser_;
  bool begun_ = false;
  int count_ = 0;
};

class Plugin final : public Clang {
 public:
  Faults precompile(const Words& flags, const std::string& header,
                    const std::string& output) const override {
    Compiler compiler;
    GeneratePCHAction action;
    if (compiler.configure(flags, {"-Xclang", "-fno-pch-timestamp", "-fpch-instantiate-templates",
                                   "-x", "c++-header", header, "-o", output}))
      compiler.instance.ExecuteAction(action);
    return compiler.faults.take();
  }

  std::unique_ptr<Unit> open(const Words& flags, Faults& faults) const override {
    auto unit = std::make_unique<OpenUnit>();
    faults = unit->start(flags);
    if (!faults.empty()) return nullptr;
    return unit;
  }
};

}  // namespace

extern "C" __attribute__((visibility("default"))) const Clang* PK2CPP_CLANG_ENTRY() {
  static const Plugin plugin;
  return &plugin;
}

}  // namespace pk2cpp::frontend::cpp
