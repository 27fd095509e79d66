#include "codegen/exports.hpp"

#include <algorithm>
#include <unordered_map>

namespace pk2cpp::codegen {

using namespace ir;

namespace {

/// Adds the launcher as a kernel whose parameters are the variant's arguments at `positions`.
Kernel& add_kernel(const Module& module, FunctionId id, const std::vector<std::size_t>& positions,
                   Variant& variant) {
  const Function& launcher = module[id];
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const Symbol& symbol = module[launcher.parameters[i + 1]];
    variant.arguments.resize(std::max(variant.arguments.size(), positions[i] + 1));
    Argument& argument = variant.arguments[positions[i]];
    argument = {symbol.name, symbol.type, argument.written || symbol.written, symbol.integers_only,
                symbol.has_static_extents};
    if (!symbol.column) continue;
    const std::size_t records =
        positions[std::ranges::find(launcher.parameters, symbol.column->records) -
                  launcher.parameters.begin() - 1];
    argument.column = {records, symbol.column->fields};
    variant.arguments[records].written |= symbol.written;
  }
  const Parallel* launch = nullptr;
  for (const Stmt& stmt : launcher.body) {
    if (!launcher.dataflow && stmt.as<Parallel>() != nullptr) launch = stmt.as<Parallel>();
  }
  return variant.kernels.emplace_back(Kernel{id, launch, positions});
}

Export export_of(const Module& module, FunctionId id) {
  std::vector<std::size_t> positions;
  while (positions.size() + 1 < module[id].parameters.size()) positions.push_back(positions.size());
  Variant variant;
  add_kernel(module, id, positions, variant);
  return {module[id].name, false, module[id].comments, {std::move(variant)}};
}

Export export_of(const Module& module, const Functor& functor) {
  Variant variant;
  for (const Functor::Workunit& workunit : functor.workunits) {
    add_kernel(module, workunit.launcher, workunit.fields, variant).name = workunit.name;
  }
  return {functor.name, true, functor.comments, {std::move(variant)}};
}

/// Numbers of a kind convert to one another at a call, so their widths cannot choose a variant.
int kind_of(Scalar scalar) {
  return scalar == Scalar::Bool ? 0 : is_integer(scalar) ? 1 : is_float(scalar) ? 2 : 3;
}

bool have_same_type(const Argument& a, const Argument& b) {
  return same_storage(a.type, b.type) &&
         (!(a.has_static_extents || b.has_static_extents) || a.type.extents() == b.type.extents());
}

bool tells_apart(const Argument& a, const Argument& b) {
  if (a.type.is(TypeKind::Number)) return kind_of(a.type.scalar()) != kind_of(b.type.scalar());
  if (!a.type.is(TypeKind::View) || a.column) return false;
  return !same_storage(a.type, b.type) ||
         (a.has_static_extents && b.has_static_extents && !have_same_type(a, b));
}

/// Whether a caller uses the two in the same way, so that they can share a name.
bool have_same_form(const Module& module, const Variant& a, const Variant& b) {
  const auto same_argument = [](const Argument& x, const Argument& y) {
    return x.name == y.name && x.type.kind() == y.type.kind();
  };
  const auto same_kernel = [&](const Kernel& x, const Kernel& y) {
    if (x.launch == nullptr || y.launch == nullptr) return x.launch == y.launch;
    return x.name == y.name && module[x.launcher].span == module[y.launcher].span &&
           x.launch->pattern == y.launch->pattern &&
           same_storage(x.launch->domain[0].type(), y.launch->domain[0].type()) &&
           std::ranges::equal(x.launch->accumulators, y.launch->accumulators, {},
                              &Accumulator::reducer, &Accumulator::reducer);
  };
  return std::ranges::equal(a.arguments, b.arguments, same_argument) &&
         std::ranges::equal(a.kernels, b.kernels, same_kernel);
}

/// Makes `variant` a part of `into`, unless no call could choose between it and one that is there.
bool merge(const Module& module, const Variant& variant, Export& into) {
  if (!have_same_form(module, variant, into.variants[0])) return false;
  std::vector<std::size_t> deciding = into.deciding;
  for (const Variant& other : into.variants) {
    if (std::ranges::equal(variant.arguments, other.arguments, have_same_type)) return true;
    if (are_twins(variant, other)) continue;
    const auto decides = [&](std::size_t i) {
      return tells_apart(variant.arguments[i], other.arguments[i]);
    };
    if (std::ranges::any_of(deciding, decides)) continue;
    std::optional<std::size_t> best;  // The first view, else the first number.
    for (std::size_t i = variant.arguments.size(); i-- > 0;) {
      const auto is_view = [&](std::size_t at) {
        return other.arguments[at].type.is(TypeKind::View);
      };
      if (decides(i) && (!best || is_view(i) || !is_view(*best))) best = i;
    }
    if (!best) return false;
    deciding.push_back(*best);
  }
  into.deciding = std::move(deciding);
  into.variants.push_back(variant);
  return true;
}

}  // namespace

bool are_twins(const Variant& a, const Variant& b) {
  const auto is_alike = [](const Argument& x, const Argument& y) {
    return have_same_type(x, y) || x.integers_only || y.integers_only;
  };
  const auto checks = [](const Variant& variant) {
    return std::ranges::any_of(variant.arguments, &Argument::integers_only);
  };
  return checks(a) != checks(b) && std::ranges::equal(a.arguments, b.arguments, is_alike);
}

std::vector<Export> find_exports(const Module& module) {
  std::vector<Export> exports;
  if (module.entry || module.hosted) return exports;
  std::unordered_map<FunctionId, const Functor*> owners;
  for (const Functor& functor : module.functors) {
    for (const Functor::Workunit& workunit : functor.workunits)
      owners[workunit.launcher] = &functor;
  }
  for (std::size_t i = 0; i < module.functions.size(); ++i) {
    const auto id = static_cast<FunctionId>(i);
    if (module[id].kind != FunctionKind::Launcher || module[id].internal || module[id].is_called)
      continue;
    const auto owner = owners.find(id);
    if (owner != owners.end() && owner->second->workunits[0].launcher != id) continue;
    Export next = owner != owners.end() ? export_of(module, *owner->second) : export_of(module, id);
    const bool merged = std::ranges::any_of(exports, [&](Export& earlier) {
      return earlier.name == next.name && merge(module, next.variants[0], earlier);
    });
    if (!merged) exports.push_back(std::move(next));
  }
  return exports;
}

}  // namespace pk2cpp::codegen
