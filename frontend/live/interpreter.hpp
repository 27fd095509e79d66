// A running Python, as the frontend sees it. Every name that a kernel takes from outside is looked
// up in the live objects, and the interpreter repeats the same lookups at each launch.
#pragma once

#include <array>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "ir/ir.hpp"

namespace pk2cpp::frontend::live {

/// Stands for a way to reach an object from the launch. Two ways that lead to one function, class
/// or instance have the same id.
enum class ObjectId : std::uint32_t {};

enum class Kind {
  Missing,
  Data,      // A number, array, list of numbers or random pool: `type`, and a number's `value`.
  Text,      // `name` is the string.
  Library,   // `name` is its path in the catalogue, and `parts` its subscripts.
  Module,    // Of a library whose members may be replaced. `name` is its path in the catalogue.
  Function,  // `names` are its free variables, and `atomic` some of its parameters.
  Method,    // It has __func__ and __self__.
  Wrapper,   // Its attribute `name` is a function, which it gives the `role`.
  Sequence,  // `line` is its length, and `names` are the fields of a named tuple.
  Class,     // `parts` are its bases, and `names` the members that a kernel can use.
  Instance,  // `name` is its class, `parts` are the constructors along that class's ancestry from
             // the top, `names` are its fields that hold random pools, and `atomic` some others.
  Member,    // Of an enumeration; `name` is its full name.
  Records,   // A structured array or one record: `names` are its fields, and `line` is its rank.
  Unusable,  // `name` says why.
};

/// Where the elements of an array lie. A later launch may differ in all but the unit axis.
struct Memory {
  int unit_axis = -1;  // One whose stride is 1.
  std::array<std::int64_t, 8> extents = {};
  std::uintptr_t begin = 0;  // From its first byte to just past its last.
  std::uintptr_t end = 0;
  std::uint64_t reach = 0;   // The same distance, in elements.
  bool repeats = false;      // It may show one element at several indices.
  std::uint64_t item = 0;    // The bytes of an element, or of a run of them.
  std::uint64_t period = 0;  // Those start a multiple of so many bytes apart.

  /// False too for two columns of one table, whose elements alternate.
  bool may_meet(const Memory& other) const {
    if (begin >= other.end || other.begin >= end) return false;
    const std::uint64_t common = std::gcd(period, other.period);
    if (common == 0) return true;
    const std::uint64_t ahead = (other.begin % common + common - begin % common) % common;
    return ahead < item || common - ahead < other.item;
  }
};

struct Object {
  Kind kind = Kind::Missing;
  ir::Type type = {};
  std::optional<ir::Literal> value = std::nullopt;
  Memory memory = {};  // Of an array.
  std::string name = {};
  std::string role = {};  // Its decorator's path in the catalogue.
  std::vector<ObjectId> parts = {};
  std::vector<std::string> names = {};
  std::vector<std::string> atomic = {};

  // Of a function: the text that defines it, and what finds it there.
  std::string file = {};
  std::string source = {};
  int line = 0;
  std::pair<int, int> position = {};  // A line and a column in its body, if the line is not 0.
  std::vector<std::string> parameters = {};
  std::vector<std::string> switches = {};  // The options of its decorator that are True.
  bool borrows_annotations = false;        // From a function that it wraps.

  // Of a class. `parameters` are the fields that it declares, and `switches` its sorts:
  // "dataclass", "frozen", "named_tuple", "exception", "integers" for an IntEnum, and "closed" for
  // an enumeration that has no values but those of its members, which `names` lists.
  std::vector<std::string> hiding = {};     // Its other members whose names a base class has too.
  std::vector<std::string> defaulted = {};  // The declared fields that have a default.
  bool opaque = false;                      // Its objects are made by code that is not the user's.
};

class Interpreter {
 public:
  virtual ~Interpreter() = default;

  virtual ObjectId attribute(ObjectId owner, const std::string& name) = 0;
  virtual ObjectId entry(ObjectId mapping, const std::string& key) = 0;
  virtual ObjectId item(ObjectId sequence, std::size_t index) = 0;

  /// The reference stays valid.
  virtual const Object& operator[](ObjectId id) = 0;

  /// Notes that the kernel is right only while this number keeps its value.
  virtual void freeze(ObjectId number) = 0;
  /// Likewise while this axis keeps its length if that is short, or else stays long.
  virtual void freeze_extent(ObjectId array, std::size_t axis) = 0;
};

/// Which numbers from outside a kernel become constants in it. The others are passed at the launch.
enum class Freezing {
  Nothing,
  Literals,  // Those that their module sets once, from literals alone.
  Integers,  // Every integer and boolean, for a kernel that needs one of them to be constant.
};

struct Request {
  std::optional<ir::Pattern> pattern;  // None for an array function.
  ir::Type policy;
  ObjectId workunit;
  std::vector<std::pair<std::string, ObjectId>> arguments;
  ir::Scalar precision = ir::Scalar::Float64;
  Freezing freezing = Freezing::Literals;
};

}  // namespace pk2cpp::frontend::live
