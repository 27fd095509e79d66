#include "frontend/dialects/numpy/whole/recipes.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "frontend/lower/calls.hpp"
#include "frontend/lower/modules.hpp"
#include "frontend/lower/names.hpp"
#include "frontend/lower/whole/stores.hpp"
#include "frontend/state/array_function.hpp"

namespace pk2cpp::frontend::numpy {
namespace {

constexpr std::string_view recipes_text =
#include "frontend/dialects/numpy/whole/recipes.py.inc"
    ;

constexpr std::array methods = {"cumprod", "cumsum", "fill",  "item", "repeat",
                                "std",     "take",   "trace", "var"};

/// What is not supported, with the nearest thing that is.
constexpr std::array<std::pair<std::string_view, std::string_view>, 12> substitutes = {{
    {"sort argsort partition argpartition lexsort",
     "sort before or after the call, with pk.sort or pk.argsort"},
    {"median percentile quantile", "use np.histogram, or sort before the call with pk.sort"},
    {"unique isin", "use np.bincount or np.searchsorted"},
    {"insert delete", "use np.concatenate, or a mask"},
    {"split array_split hsplit vsplit", "use slices"},
    {"select choose piecewise", "use np.where"},
    {"vectorize apply_along_axis fromfunction", "write a loop, which runs in parallel if it can"},
    {"linalg.lstsq linalg.pinv linalg.qr", "use np.linalg.solve or np.linalg.cholesky"},
    {"linalg.eig linalg.eigh linalg.eigvals linalg.eigvalsh linalg.svd",
     "call it outside, and pass its result"},
    {"fft.fft fft.ifft fft.rfft fft.irfft fft.fft2 fft.ifft2 fft.fftn",
     "call it outside, or use np.convolve"},
    {"random.rand random.randn random.random random.normal random.uniform random.randint "
     "random.default_rng",
     "pass the numbers in, or draw from a pk.Philox in a loop"},
    {"tensordot", "use np.einsum"},
}};

void add_substitutes(Catalogue& catalogue) {
  for (const auto& entry : substitutes) {
    std::istringstream names{std::string(entry.first)};
    for (std::string name; names >> name;) {
      catalogue.add_for_array_functions(
          {"np." + name}, [advice = entry.second](Invocation& call) -> Value {
            call.cx.refuse(Diag::Unsupported, call.span(),
                           "'{}' is not supported in array functions; {}", call.callee.path,
                           advice);
          });
    }
  }
}

/// The recipes' way to LAPACK.
Catalogue::Handler by_library(Builtin builtin) {
  return [builtin](Invocation& call) {
    std::vector<Expr> operands = {call.cx.frame->arrays->space};
    for (const Value& matrix : call.variadic(1))
      operands.push_back(whole::as_view(call.cx, *whole::array_in(matrix)));
    return call.cx.temporary("status", call.result(builtin, ir::int_type(), std::move(operands)));
  };
}

/// As np.add.at, for a vector of indices that is known to fit a vector. It reads them only once.
Value add_at(Invocation& call) {
  Context& cx = call.cx;
  const Values& given = call.variadic(3, 3);
  const whole::Array totals = whole::array_of(cx, given[0]);
  const whole::Array indices =
      whole::converted(cx, whole::array_of(cx, given[1]), Type::number(Scalar::Int64));
  whole::Array places = whole::rearranged(
      totals, indices.shape, [indices](const Indices& at) { return Indices{indices.at(at)}; });
  places.kind = whole::Array::Kind::Gathered;
  whole::accumulate(cx, places, given[2], ir::AtomicOp::Add, call.span());
  return none(call.span());
}

Value follow_recipe(Invocation& call, const std::string& name) {
  Context& cx = call.cx;
  const Value function =
      read_member(cx, own_module(cx, "<numpy>", recipes_text), name, call.span());
  const Override blame(cx.blamed, cx.blamed.value_or(call.span()));
  return frontend::call(cx, function, call.arguments);
}

}  // namespace

void add_recipes(Catalogue& catalogue) {
  add_substitutes(catalogue);
  catalogue.add_for_array_functions({"np._library_cholesky"}, by_library(Builtin::LibraryCholesky));
  catalogue.add_for_array_functions({"np._library_solve"}, by_library(Builtin::LibrarySolve));
  catalogue.add_for_array_functions({"np._add_at"}, add_at);
  constexpr std::string_view start = "\ndef ";
  for (std::size_t at = recipes_text.find(start); at != std::string_view::npos;
       at = recipes_text.find(start, at)) {
    at += start.size();
    const std::string name(recipes_text.substr(at, recipes_text.find('(', at) - at));
    if (name.starts_with('_')) continue;
    const auto handler = [name](Invocation& call) { return follow_recipe(call, name); };
    std::string path = "np." + name;
    if (name.starts_with("linalg_") || name.ends_with("_accumulate")) path[path.find('_')] = '.';
    if (name != "fill" && name != "item") catalogue.add_for_array_functions({path}, handler);
    if (name == "item") catalogue.add_for_array_functions({"number.item"}, handler);
    if (std::ranges::count(methods, name) > 0)
      catalogue.add_for_array_functions({"array." + name}, handler);
  }
}

}  // namespace pk2cpp::frontend::numpy
