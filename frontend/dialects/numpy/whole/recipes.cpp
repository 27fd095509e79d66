#include "frontend/dialects/numpy/whole/recipes.hpp"

#include <algorithm>
#include <array>

#include "frontend/lower/calls.hpp"
#include "frontend/lower/modules.hpp"
#include "frontend/lower/names.hpp"

namespace pk2cpp::frontend::numpy {
namespace {

constexpr std::string_view recipes_text =
#include "frontend/dialects/numpy/whole/recipes.py.inc"
    ;

constexpr std::array methods = {"cumprod", "cumsum", "fill",  "repeat",
                                "std",     "take",   "trace", "var"};

Value follow_recipe(Invocation& call, const std::string& name) {
  Context& cx = call.cx;
  const Value function =
      read_member(cx, own_module(cx, "<numpy>", recipes_text), name, call.span());
  const Override blame(cx.blamed, cx.blamed.value_or(call.span()));
  return frontend::call(cx, function, call.arguments);
}

}  // namespace

void add_recipes(Catalogue& catalogue) {
  constexpr std::string_view start = "\ndef ";
  for (std::size_t at = recipes_text.find(start); at != std::string_view::npos;
       at = recipes_text.find(start, at)) {
    at += start.size();
    const std::string name(recipes_text.substr(at, recipes_text.find('(', at) - at));
    if (name.starts_with('_')) continue;
    const auto handler = [name](Invocation& call) { return follow_recipe(call, name); };
    std::string path = "np." + name;
    if (name.starts_with("linalg_")) path[path.find('_')] = '.';
    if (name != "fill") catalogue.add_for_array_functions({path}, handler);
    if (std::ranges::count(methods, name) > 0)
      catalogue.add_for_array_functions({"array." + name}, handler);
  }
}

}  // namespace pk2cpp::frontend::numpy
