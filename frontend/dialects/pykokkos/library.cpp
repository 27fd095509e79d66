#include "frontend/dialects/pykokkos/library.hpp"

#include <algorithm>
#include <set>

#include "frontend/dialects/pykokkos/annotations.hpp"
#include "frontend/dialects/pykokkos/array_functions.hpp"
#include "frontend/dialects/pykokkos/functors.hpp"
#include "frontend/dialects/pykokkos/launchers.hpp"
#include "frontend/dialects/pykokkos/signatures.hpp"
#include "frontend/dialects/pykokkos/static_extents.hpp"
#include "frontend/lower/annotations.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/state/selection.hpp"

namespace pk2cpp::frontend::pykokkos {
namespace {

/// Runs `action` once, or with pk.real as each of double and float.
void in_precisions(Context& cx, bool both, const std::function<void()>& action) {
  if (!both) return action();
  for (const Scalar scalar : {Scalar::Float64, Scalar::Float32}) {
    const Override precision(cx.defaults.precision, scalar);
    action();
  }
}

/// What a workunit's launchers may vary, unless the fields of its functor do so already.
struct Freedom {
  bool of_real = true;
  bool of_open_views = true;
};

class Library {
 public:
  Library(Context& cx, const syntax::Block& tree)
      : cx_(cx), hints_(find_hints(tree)), declarations_(read_declarations(cx)) {}

  void add_workunit(const Closure& workunit) {
    const std::string& name = names_.emplace_back(workunit.definition->name);
    if (is_selected(cx_, name)) cx_.attempt([&] { launchers_of(workunit, name, {}); });
  }

  void add_class(const Class& type) {
    std::vector<Closure> workunits = methods_of(cx_, type, "pk.workunit");
    if (workunits.empty()) return;
    names_.push_back(type.definition->text);
    for (const Closure& workunit : workunits) names_.push_back(qualified(type, workunit));
    std::erase_if(workunits,
                  [&](const Closure& each) { return !is_selected(cx_, qualified(type, each)); });
    if (workunits.empty()) return;
    for (const Example& example : examples_of(cx_, type, declarations_)) {
      const bool real = has_real_field(type, example);
      const auto add_objects = [&] {
        const std::vector<TypeSet> sets = field_types(cx_, type, example, workunits);
        for_each_suitable(cx_, type.definition->text, sets, [&](const TypeSet& set) {
          const Type object = declared_object(cx_, type, example, set);
          if (objects_.insert(object.record()).second)
            add_functor(object, workunits, {!real, sets.size() == 1});
        });
      };
      cx_.attempt([&] { in_precisions(cx_, real, add_objects); });
    }
  }

  void refuse_unused_declarations() {
    for (const auto& [name, declaration] : declarations_) {
      if (std::ranges::count(names_, name) > 0) continue;
      cx_.report(Diag::UndefinedName, declaration->span,
                 fmt::format("this file has no workunit or functor '{}'{}", name,
                             suggestion(name, names_)));
    }
  }

 private:
  static std::string qualified(const Class& type, const Closure& method) {
    return type.definition->text + "." + method.definition->name;
  }

  std::vector<const Frame*> launchers_of(const Closure& workunit, const std::string& name,
                                         Freedom freedom) {
    const syntax::Function& definition = *workunit.definition;
    std::vector<const Frame*> launchers;
    const auto add = [&](Signature signature) {
      signature.label.clear();
      signature.policy = signature.policy.is(TypeKind::TeamPolicy)
                             ? ir::TeamPolicyType{.has_vector_length = true}
                             : signature.policy.with_space(ir::Space::Chosen);
      const Frame* launcher = &launcher_for(cx_, workunit, signature, {}, definition.span);
      if (std::ranges::count(launchers, launcher) == 0) launchers.push_back(launcher);
      return launcher;
    };
    const auto declare = [&](const Hints& hints) {
      const bool real = has_real_view(&definition) || has_real_view(hints.declaration);
      in_precisions(cx_, real && freedom.of_real, [&] {
        const Offer offer{.varies = freedom.of_open_views && hints.declaration == nullptr,
                          .precision = real ? std::optional(cx_.precision()) : std::nullopt};
        const Draft draft = draft_signature(cx_, workunit, hints, offer);
        std::string key = key_of(Value(workunit, definition.span));
        for (const auto& entry : draft.signature.arguments) key += key_of(entry.second);
        for_each_suitable(cx_, key, draft.sets, [&](const TypeSet& set) {
          for_each_length(cx_, workunit, completed(workunit, draft.signature, set),
                          [&](const Signature& signature) {
                            const Frame* launcher = add(signature);
                            for (const SymbolId parameter : cx_.module[launcher->id].parameters)
                              cx_.module[parameter].integers_only |=
                                  set.integers_only.contains(cx_.module[parameter].name);
                            return launcher;
                          });
        });
      });
    };

    const auto launches = launches_seen(cx_).equal_range(&definition);
    for (auto launch = launches.first; launch != launches.second; ++launch) {
      const bool real = has_real_view(&definition);
      if (real)
        in_precisions(cx_, freedom.of_real, [&] { add(in_precision(workunit, launch->second)); });
      if (!real || freedom.of_real) add(launch->second);
    }
    const auto declared = declarations_.equal_range(name);
    for (auto entry = declared.first; entry != declared.second; ++entry)
      declare(hints_of(*entry->second));
    if (launchers.empty()) {
      const auto found = hints_.find(definition.name);
      declare(found != hints_.end() ? found->second : Hints{});
    }
    return launchers;
  }

  Signature completed(const Closure& workunit, Signature signature, const TypeSet& set) const {
    for (auto& [name, type] : signature.arguments) {
      if (type.is(TypeKind::None)) type = set.types.at(name);
      if (type.is(TypeKind::View)) type = type.with_atomic(declared_atomic(cx_, workunit, name));
    }
    return signature;
  }

  /// The launch, with what is annotated pk.real in the present precision.
  Signature in_precision(const Closure& workunit, Signature signature) const {
    for (const syntax::Parameter& parameter : workunit.definition->parameters) {
      const auto argument = signature.arguments.find(parameter.name);
      if (argument == signature.arguments.end() || !mentions_real(parameter.annotation)) continue;
      const bool atomic = argument->second.is_atomic();
      argument->second =
          stated_type(cx_, parameter.name,
                      lower_annotation(cx_, parameter.annotation, workunit.scope), nullptr);
      if (atomic && argument->second.is(TypeKind::View))
        argument->second = argument->second.with_atomic(true);
    }
    return signature;
  }

  void add_functor(const Type& object, const std::vector<Closure>& workunits, Freedom freedom) {
    const Class& type = *cx_.instance(object).type;
    std::vector<std::pair<std::string, const Frame*>> members;
    std::set<std::vector<std::size_t>> fields;  // Each is a path, perhaps through other objects.
    for (Closure workunit : workunits) {
      workunit.self = std::make_shared<Value>(HostPath{nullptr, {}, object}, type.definition->span);
      cx_.attempt([&] {
        for (const Frame* launcher : launchers_of(workunit, qualified(type, workunit), freedom)) {
          // Kokkos cannot pass arguments to a functor, so a method that has any stays apart.
          if (launcher->function.parameters.size() != 1 + launcher->captures.size()) continue;
          members.emplace_back(workunit.definition->name, launcher);
          for (const Capture& capture : launcher->captures) fields.insert(capture.source.fields);
        }
      });
    }
    if (members.empty()) return;
    const std::vector<std::string>& above = type.definition->comments.before;
    ir::Functor functor{
        type.definition->text,
        comments_of(type.definition->blocks[0],
                    {std::find(above.rbegin(), above.rend(), "").base(), above.end()})};
    for (const auto& [name, launcher] : members) {
      functor.workunits.push_back({name, launcher->id, {}});
      for (const Capture& capture : launcher->captures)
        functor.workunits.back().fields.push_back(
            std::distance(fields.begin(), fields.find(capture.source.fields)));
    }
    cx_.module.functors.push_back(std::move(functor));
  }

  Context& cx_;
  std::map<std::string, Hints> hints_;
  Declarations declarations_;
  std::vector<std::string> names_;  // That a signature may name.
  std::set<ir::RecordId> objects_;
};

}  // namespace

void lower_library(Context& cx, const syntax::Block& tree) {
  const Override as_kernel(cx.frame->nest, Nest::Flat);
  Library library(cx, tree);
  for (const syntax::Stmt& stmt : tree) {
    if (stmt.function && role_of(cx, stmt.function->decorators, cx.scope) == "pk.workunit")
      library.add_workunit({stmt.function.get(), cx.scope});
    if (stmt.function && role_of(cx, stmt.function->decorators, cx.scope) == "pk.jit" &&
        is_selected(cx, stmt.function->name))
      cx.attempt([&] { add_jit_to_library(cx, {stmt.function.get(), cx.scope}); });
    const auto type = cx.knowledge.classes.find(&stmt);
    if (type != cx.knowledge.classes.end() && type->second.scope != nullptr)
      library.add_class(type->second);
  }
  library.refuse_unused_declarations();
}

}  // namespace pk2cpp::frontend::pykokkos
