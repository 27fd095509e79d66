#include "codegen/includes.hpp"

#include <algorithm>
#include <array>

namespace pk2cpp::codegen {
namespace {

struct Part {
  std::string_view header;
  std::string_view names;  // Between spaces. One that ends in * stands for all that start so.
};

constexpr std::array parts = {
    Part{"libraries/library",
         " Input Output Partial SpaceFor can_access deliver first_false fold has_space "
         "has_static_extents is_md_range "
         "is_number is_range is_result is_teams is_view is_writable_view launch_reduction "
         "policy_of tagged "},
    Part{"libraries/library",
         " Slice Subview extent lower_bound omitted range_length size subview upper_bound "
         "wrap_index "},
    Part{"kernels/bounds",
         " require_covers require_covers_from_zero require_index require_indices require_start "
         "start_of stop_of "},
    Part{"libraries/records", " field "},
    Part{"kernels/recoverable", " recoverable "},
    Part{"kernels/exact_sum", " add_exactly rounded_sum "},
    Part{"kernels/atomic", " atomic_* "},
    Part{"kernels/linear_algebra", " determinant inverse solve "},
    Part{"kernels/integers", " bit_count bit_length comb factorial lcm perm power_mod "},
    Part{"kernels/half", " from_half to_half "},
    Part{"kernels/philox", " Philox "},
    Part{"kernels/rows", " match_extents must_reverse require_apart "},
    Part{"kernels/checked", " checked_* "},
    Part{"common/console", " Error fail flush_console open_console print printf println "},
    Part{
        "kernels/math",
        " acos acosh asin asinh atan atan2 atanh cbrt ceil conj copysign cos cosh cyl_bessel_j0 "
        "cyl_bessel_j1 degrees erf erfc exp exp2 expm1 fabs fdim floor fma frexp_exponent fmax "
        "fmin fmod gcd "
        "hypot "
        "isfinite isinf isnan isqrt ldexp lgamma log log10 log1p log2 logb nearbyint nextafter pow "
        "radians remainder rint round rsqrt signbit sin sin_and_cos sinh sqrt tan tanh tgamma "
        "trunc "},
    Part{"kernels/interop", " StridedView as_view view_cast "},
    Part{"kernels/numbers",
         " abs divide floordiv max maximum min minimum mod order sign power python_divide "
         "real_power shift_left "
         "shift_right true_divide "},
    Part{"schedules/accesses",
         " is_beyond_caches keep_scalar prefetch read_only slice_bound stream to_next_line "},
    Part{"schedules/blas", " blas "},
    Part{"schedules/dataflow/crew",
         " CrewOf as_one_kernel group_width in_crew read_ahead suits_one_kernel "},
    Part{"schedules/dataflow/local_arrays",
         " SharedView dense_window empty_array is_assigned is_dense local_array release stride "
         "window "},
    Part{"schedules/dataflow/storage",
         " SpaceOf disjoint fetch footprints md_range_in teams_in private_array range_in "
         "require_extent "
         "runs_on_host "},
    Part{"schedules/footprint", " overlap overlap_partly "},
    Part{"schedules/one_pass", " scan_in_one_pass "},
    Part{"schedules/products", " MultiplyAdd in_tiles "},
    Part{"schedules/shares", " in_lanes in_shares in_turns rows_that_fit "},
    Part{"schedules/teams",
         " TeamOf domain large_teams resident_teams team_array "
         "warp_array warps "},
    Part{"schedules/versions", " can_reschedule may_wait runs_in_order "},
    Part{"schedules/walk", " Along Operations is_column_major ran_in_place walk "},
    Part{"kernels/fast_math", " fast "},
    Part{"kernels/strict_math", " strict "},
    Part{"kernels/random", " RandomPool draw "},
    Part{"kernels/reducers",
         " BAnd BOr Combined Extrema Folded folding Itemwise LAnd LOr Located Max MaxLoc Min "
         "MinLoc MinMax "
         "MinMaxLoc Prod Sum require_whole_shuffles "},
    Part{"kernels/scan", " inclusive_scan parallel_scan "},
    Part{"kernels/spaces", " Serial OpenMP Threads Cuda HIP SYCL "},
    Part{"schedules/split", " read_once split "},
    Part{"kernels/team",
         " broadcast lanes league_rank league_size scratch scratch_size team_rank team_size "
         "unflatten "},
    Part{"kernels/tuple", " FixedList Tuple get "},
};

bool declares(const Part& part, const std::string& name) {
  const std::string family = name.substr(0, name.find('_') + 1) + "*";
  return part.names.find(" " + name + " ") != std::string_view::npos ||
         part.names.find(" " + family + " ") != std::string_view::npos;
}

}  // namespace

std::set<std::string> support_names_in(std::string_view code) {
  constexpr std::string_view name_characters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  std::set<std::string> names;
  for (const std::string_view prefix : {"pk::", "pk2cpp::"}) {
    for (auto at = code.find(prefix); at != std::string_view::npos; at = code.find(prefix, at)) {
      at += prefix.size();
      names.emplace(code.substr(at, code.find_first_not_of(name_characters, at) - at));
    }
  }
  names.erase("");
  return names;
}

std::set<std::string> support_headers_for(std::string_view code) {
  std::set<std::string> headers = {"pk2cpp/libraries/library.hpp"};
  for (const std::string& name : support_names_in(code)) {
    const auto* part =
        std::ranges::find_if(parts, [&](const Part& each) { return declares(each, name); });
    headers.insert(part == parts.end() ? "pk2cpp.hpp"
                                       : "pk2cpp/" + std::string(part->header) + ".hpp");
  }
  return headers;
}

}  // namespace pk2cpp::codegen
