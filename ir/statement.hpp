// The IR's statements. They are plain values, which passes rewrite in place.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/expression.hpp"

namespace pk2cpp::ir {

struct Stmt;
using Block = std::vector<Stmt>;

/// A line of the user's commentary, as it followed the #. Empty text is a blank line.
struct Comment {
  std::string text;
  bool beside = false;  // It ends the line before: a statement, or the opening of this block.
};

/// Starts a variable, which lasts to the end of the block. With no value it is zero, but in the
/// Python it is unassigned, and may be read so.
struct Declare {
  SymbolId symbol;
  std::optional<Expr> value;
};

/// The target is a place: a Variable, an Element, or a Field of a place or an Object. The value has
/// its type; a View takes a View of any layout.
struct Assign {
  Expr target;
  Expr value;

  /// An update of an element by any function of its old value, which no other may interrupt.
  bool indivisible = false;
};

struct Evaluate {
  Expr value;
};

struct If {
  struct Branch {
    Expr condition;
    Block body;
  };
  std::vector<Branch> branches;  // Each condition is evaluated only if all before it were false.
  Block otherwise;
};

/// Python's range over int64. It declares `index`, which the body does not assign. Nothing in the
/// body changes `stop` or `step`. A step of 0 runs no iteration. A pass may narrow the index.
struct For {
  SymbolId index;
  Expr start;
  Expr stop;
  Expr step;
  Block body;

  /// The user declares that its iterations may run in any order, as those of a DaCe map.
  bool independent = false;

  /// What a pass has for the C++ compiler.
  enum class Advice {
    None,
    Vectorize,       // Its iterations may share the lanes of a vector instruction.
    VectorizeShort,  // Likewise, and it is so short that a compiler would first unroll it.
    Unroll,          // On a GPU, so that the lists that it indexes stay in registers.
    UnrollPartly,    // On a GPU, so that its loads run ahead of the steps that wait for each other.
  };
  Advice advice = Advice::None;
};

struct While {
  Expr condition;
  Block body;
};

struct Break {};
struct Continue {};

/// Leaves the innermost Parallel or Single body, or else the function.
struct Return {
  std::optional<Expr> value;
};

/// The user's `assert` in a kernel: evaluated only under --checked.
struct Assert {
  Expr condition;
  std::string message;
};

/// `symbol` is a worker's partial result, which starts as the reducer's identity (an infinity for
/// Min and Max of floats). The body folds values into it; equal extremes keep the lowest location.
/// The variable `result`, declared earlier, is then overwritten with the combined value.
struct Accumulator {
  SymbolId symbol;
  Reducer reducer;
  SymbolId result;
  bool observed = false;  // The body also reads the partial result for another purpose.
};

enum class Pattern { For, Reduce, Scan };

enum class Level {
  Launch,        // `domain` is a policy. Under a team policy the one index is the Team.
  TeamThread,    // `domain` is the Team, a start and a stop. Empty if the stop is before the start.
  ThreadVector,  // Likewise.
  TeamVector,    // Likewise.
  TeamThreadMD,  // `domain` is the Team, then an extent for each index.
  Host,          // The body is no kernel, and shares the variables around it.
};

/// How the iterations of a Parallel meet the machine. Where one says what the domain or the indices
/// are, that replaces what the level says. A space is given as a policy or an instance.
enum class Schedule {
  AsWritten,

  // At Level::Launch.
  Brief,    // The calling thread runs it if it has few `operations` in all.
  Walk,     // Likewise. After the policy come two constants of C++: the position of the index that
            // changes fastest, and that of one with which it forms tiles, or its own again.
  OnePass,  // A scan that reads memory once.
  Teams,    // The policy is the scheduler's, and fits the body.
  // A space, the most threads that one of its loops can use, and the operations of a point. All its
  // threads run at once, and the index is the Team of them all: the crew.
  OneKernel,
  // A space; the bounds of the rows i and of the steps k; then Lambdas: the first and last column
  // of row i, left(i, k), right(k, j), a sum's start(i, j), and its step(sum, left, right). A
  // column that is the same in all rows is a plain value. The indices are i, j and the finished
  // sum.
  Product,

  Crew,   // At Level::TeamThread, in a OneKernel. Only a reduction ends in a barrier.
  Split,  // A reduction at Level::ThreadVector, with several partial results in each lane.

  // At Level::Host.
  // A space, a start, a stop, and about how much work each iteration is. The indices are the bounds
  // of a worker's share.
  Shares,
  Turns,  // Likewise, then a width. The workers take turns at pieces, which are multiples of that.
  Lanes,  // A start and a stop. The vector lanes of this worker reduce into results under way.
};

/// Iterations that may run in any order, or at once. It declares its indices, partial results and
/// final flag. The body assigns no variable from outside but an enclosing partial result or, at
/// Level::ThreadVector, one of which each lane has a copy that only such bodies go on to read.
struct Parallel {
  Pattern pattern;
  Level level;
  std::vector<Expr> domain;
  std::vector<SymbolId> indices;
  std::vector<Accumulator> accumulators;  // One for a scan, whose result is the total.
  std::optional<SymbolId> is_final;
  std::string label;
  Block body;

  Schedule schedule = Schedule::AsWritten;
  int operations = 0;  // About how many one iteration has, or 0 if there is no telling.

  /// Of a reduction at Level::Launch: what one worker evaluates once the results are complete.
  /// Its value, unless it is None, replaces the one result.
  std::optional<Expr> final_call = std::nullopt;
};

/// Runs the body on one lane of each team, or of each thread. Afterwards all others of that team
/// or thread see its values of the variables in `broadcast`.
struct Single {
  bool per_team;
  Expr team;
  std::vector<SymbolId> broadcast;
  Block body;
};

/// Visitors name every alternative, so adding one breaks the build wherever it needs handling.
using StmtNode = OneOf<Comment, Declare, Assign, Evaluate, If, For, While, Break, Continue, Return,
                       Assert, Parallel, Single>;

struct Stmt {
  StmtNode node;
  Span span;

  template <class Node>
  const Node* as() const {
    return std::get_if<Node>(&node);
  }
  template <class Node>
  Node* as() {
    return std::get_if<Node>(&node);
  }
};

}  // namespace pk2cpp::ir
