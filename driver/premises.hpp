// What the schedule of a kernel takes for granted about its arguments, beyond their types. Each
// launch from an interpreter checks this, and has the kernel translated again if it is not so.
#pragma once

#include <span>
#include <vector>

#include "frontend/live/interpreter.hpp"

namespace pk2cpp {

struct GivenArgument {
  frontend::live::Memory memory;
  std::int64_t whole;  // If it is an integer.
  bool written;
};

/// The bounds of a launch. A DaCe program has none.
struct GivenPolicy {
  std::span<const std::int64_t> starts;
  std::span<const std::int64_t> stops;
  std::optional<std::int64_t> team_size = std::nullopt;

  bool is_empty() const;
};

struct GivenCall {
  GivenPolicy policy;
  std::span<const GivenArgument> arguments;
};

/// One integer of a call.
struct Input {
  enum class Kind : std::uint8_t { Value, Extent, Start, Stop };
  Kind kind;
  std::size_t argument = 0;
  std::size_t axis = 0;

  std::int64_t in(const GivenCall& call) const;
  bool operator==(const Input&) const = default;
};

/// What a written argument shares memory with. It may be the argument itself.
enum class Overlap : std::uint8_t { Nothing, Read, Written };

class Premises {
 public:
  // Each answer becomes a premise.

  Overlap ask_of_overlap(const GivenCall& call);

  /// Whether the offset of every element fits 32 bits.
  bool ask_if_narrow(const GivenCall& call);

  /// Into how large aligned packs, of at most 16 bytes, the rows of an array divide. In elements.
  int ask_of_packs(std::size_t argument, int rank, int element_bytes, const GivenCall& call);

  bool ask_if_moderate(const Input& input, const GivenCall& call);

  /// Whether all these are small, in a launch that is large enough to gain by their being constant.
  bool ask_if_small(std::vector<Input> sizes, const GivenCall& call);

  /// `parts` are the very nodes of `value` that stand for inputs.
  struct NotNegative {
    ir::Expr value;
    std::vector<std::pair<ir::Expr, Input>> parts;
  };
  void assume(NotNegative condition);

  bool has_narrow_offsets() const { return is_narrow_; }
  bool has_settled_sizes() const { return !settled_.empty(); }

  bool hold(const GivenCall& call) const;

  /// Whether a translation for this call would find small what this one did not.
  bool could_settle_more(const GivenCall& call) const;

 private:
  std::optional<Overlap> overlap_;
  bool is_narrow_ = false;

  struct Packs {
    Input row_length;
    int element_bytes;
    int size;

    bool divide_rows(const GivenCall& call) const;
  };
  std::vector<Packs> packs_;
  std::vector<Input> moderate_;
  std::vector<std::pair<Input, std::int64_t>> settled_;
  std::vector<std::vector<Input>> unsettled_;
  std::vector<NotNegative> conditions_;

  /// Most conditions are such sums, which are quicker to check than an expression.
  struct Sum {
    ir::Integer constant;
    std::vector<std::pair<Input, ir::Integer>> terms = {};

    bool is_met(const GivenCall& call) const;
  };
  std::vector<Sum> sums_;
};

}  // namespace pk2cpp
