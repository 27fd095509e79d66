// How one worker runs a line of a nest: the iterations that differ only in the last index.
#pragma once

#include "ir/schedule/cpu/streaming.hpp"
#include "ir/schedule/cpu/strips.hpp"
#include "ir/schedule/edges.hpp"

namespace pk2cpp::ir::schedule {

class Lines {
 public:
  Lines(const Nest& nest, const Draft& draft);

  /// The iterations from `first` to `last`, which is no less.
  Block run(const Expr& first, const Expr& last);

  Block before_launch;  // What those need, once in all and once in each worker.
  Block in_worker;

  int width() const;  // Lines are best cut at multiples of this.
  const Outputs& outputs() const { return outputs_; }
  std::optional<Expr> streams() const { return streams_; }  // Whether the outputs are streamed.

  /// Whether it does more than the body's own statements in a plain loop would, once it has run.
  bool is_special() const { return interior_ || strips_ != Strips::None || is_cut_at_calls_; }

 private:
  Block plain(const Nest& nest, const Expr& first, const Expr& last);
  Block edges(const Expr& first, const Expr& head, const Expr& tail, const Expr& last);

  const Nest& nest_;
  const Draft& draft_;
  std::optional<Interior> interior_;
  Nest inside_;  // With the interior's body.
  Strips strips_;
  Outputs outputs_;
  std::optional<Expr> streams_;
  bool is_cut_at_calls_ = false;
};

}  // namespace pk2cpp::ir::schedule
