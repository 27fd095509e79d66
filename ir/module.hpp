// A whole translation in the IR: its symbols, records and functions.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/statement.hpp"

namespace pk2cpp::ir {

/// Names are the user's, or suggestions for temporaries. They may repeat, and may be anything
/// that Python allows: codegen makes them safe and distinct.
struct Symbol {
  std::string name;
  Type type;
  Span span;
  bool temporary = false;  // Not the user's own: it gives way when names collide.
  bool reference = false;  // A parameter that stands for the caller's place.
  bool written = false;    // A View through which an element may be stored.
  std::optional<Literal> constant = std::nullopt;  // Of a module-level constant.
  std::vector<std::string> comments = {};          // Likewise.
  bool external = false;       // A constant of the user's C++ headers, and `name` is qualified.
  bool integers_only = false;  // A parameter for which a library refuses a C++ float.
  bool has_static_extents = false;  // One whose C++ type must state the extents that its own does.

  /// A View that a library takes from another parameter, whose elements are structs.
  struct Column {
    SymbolId records;
    std::vector<std::size_t> fields;  // Each is one of the struct before it.
  };
  std::optional<Column> column = std::nullopt;
  /// Shared by the Views of an array function that may be names for one memory.
  std::optional<SymbolId> memory = std::nullopt;
};

enum class FunctionKind {
  Host,      // The only kind that may be recursive.
  Launcher,  // Runs on the host: a policy, then numbers, tuples, views and pools; one Launch.
  Device,    // Called in kernels.
};

/// Which freedoms the arithmetic of a kernel has.
enum class FloatMode {
  Default,  // A multiplication may be fused with an addition.
  Strict,   // Each operation is rounded.
  Fast,     // Sums may be regrouped too, and mathematical functions may be less exact.
};

struct Function {
  std::string name;
  FunctionKind kind = FunctionKind::Host;
  Span span;
  std::vector<SymbolId> parameters = {};
  Type result = {};
  Block body = {};
  std::vector<std::string> comments = {};

  /// Whether its code outside vector loops may be run by several vector lanes of a thread at once.
  bool has_lanes = false;
  int automatic_lanes = 1;  // For an interpreter's launch that leaves both sizes open.

  /// Where each thread of a team has its own lanes, the variable that holds the Team.
  std::optional<SymbolId> team = std::nullopt;

  /// A Launcher that is an array function: one under pk.jit, or a DaCe program. Its policy gives
  /// only the space. Until it is scheduled it has no Parallel, and afterwards any number.
  bool dataflow = false;
  /// Integers made of its parameters. It is right only for the calls in which none is negative.
  std::vector<Expr> premises = {};

  /// One schedule of a launcher, which only that calls. It has any number of launches.
  bool internal = false;
  /// A launcher that an array function calls. What is known of that one's call does not hold here.
  bool is_called = false;

  /// A faster schedule with the launcher's own result, for some of its calls.
  struct Version {
    std::optional<Expr> types;   // A constant of C++ that must hold: which space, which layouts.
    std::optional<Expr> values;  // What must then hold of the arguments.
    Expr call;
  };
  std::vector<Expr> checks = {};  // These raise if the launch would leave its views.

  /// For the calls that break what the body and the other versions take for granted.
  std::vector<Version> general = {};
  std::vector<Version> versions = {};  // The first that applies runs in place of the body.

  /// The conditions and calls of those three, in the order in which they run.
  std::vector<Expr> preamble() const;

  bool raises = false;       // A statement of its own raises an exception.
  bool independent = false;  // The user's word that no two iterations meet at an element.
  bool races = false;        // Two are known to, so the result depends on their order.

  FloatMode float_mode = FloatMode::Default;
  bool outlined = false;  // With its callees it is too large for a compiler to inline.
};

struct Record {
  struct Member {
    std::string name;
    Type type;
    std::optional<Literal> initial = std::nullopt;  // Of a number, in place of zero.
  };
  std::string name;
  std::vector<Member> fields;
  std::vector<std::string> comments = {};
  bool external = false;  // One of the user's C++ headers defines it, and `name` is qualified.
};

/// A class of workunits in a library, for one set of types of its fields.
struct Functor {
  struct Workunit {
    std::string name;
    FunctionId launcher;
    std::vector<std::size_t> fields;  // Which one each parameter after the policy is, from 0 up.
  };
  std::string name;
  std::vector<std::string> comments;
  std::vector<Workunit> workunits = {};
};

/// A space as the program named it, for the warning that this Kokkos lacks it.
struct SpaceRequest {
  Space space;
  bool debug = false;
};

struct Module {
  std::vector<Symbol> symbols;
  std::vector<Record> records;      // One may name a later one, through an Object.
  std::vector<Function> functions;  // In no particular order.
  std::vector<std::string> comments;

  std::optional<FunctionId> entry;  // A program's top-level code. A library has none.
  std::string library_name;
  std::vector<Functor> functors;
  Space space = Space::Default;  // What Space::Chosen stands for.
  std::vector<SpaceRequest> requests;
  bool hosted = false;  // An interpreter calls it, so a failed check must not end the process.

  /// What "{N}" stands for in such a module's messages, so that moving a kernel changes no code.
  std::vector<Span> places;
  /// What a failure at one of those raises: a builtin's name, or else the interpreter's object.
  struct Exception {
    std::string name;
    std::optional<std::uint32_t> object = std::nullopt;
  };
  std::map<std::size_t, Exception> exceptions;

  std::vector<std::string> includes;      // The user's C++ headers, as #include spells them.
  std::vector<std::string> headers_read;  // Their paths, and those of the headers they include.
  std::vector<std::string> defines;       // "NAME VALUE", before the includes.
  std::vector<std::string> header_flags;  // What a compiler needs to find the includes.

  Symbol& operator[](SymbolId id) { return symbols[static_cast<std::size_t>(id)]; }
  const Symbol& operator[](SymbolId id) const { return symbols[static_cast<std::size_t>(id)]; }
  Function& operator[](FunctionId id) { return functions[static_cast<std::size_t>(id)]; }
  const Function& operator[](FunctionId id) const {
    return functions[static_cast<std::size_t>(id)];
  }
  Record& operator[](RecordId id) { return records[static_cast<std::size_t>(id)]; }
  const Record& operator[](RecordId id) const { return records[static_cast<std::size_t>(id)]; }

  SymbolId add(Symbol symbol);
  SymbolId add_temporary(std::string name, const Type& type, Span span);
  Expr variable(SymbolId id, Span span) const;

  /// The Text "file:line" for a message, or a new mark that stands for it.
  Expr place(Span span, const Sources& sources);
  /// That of a Field, or nothing if `owner` has no such field.
  std::optional<Type> field_type(const Type& owner, std::size_t index) const;
};

}  // namespace pk2cpp::ir
