// The lookups that a translation made in the live objects, and what it took each result to be.
// A launch makes them again: if all still hold, the kernel fits, and they give its arguments.
#pragma once

#include <deque>
#include <map>
#include <span>

#include "frontend/live/interpreter.hpp"
#include "python/core/data.hpp"

namespace pk2cpp::python {

using frontend::live::ObjectId;

struct Lookup {
  enum class Step : std::uint8_t {
    Given,  // The launch's workunit or argument at `position`.
    Fixed,  // `key` itself, which an earlier check implies.
    Attribute,
    Item,
  };
  enum class Check : std::uint8_t {
    Nothing,
    Missing,
    Data,    // It has the `shape`.
    Frozen,  // It has the `shape` and the `number`.
    Same,    // It is the object of the lookup `other`.
    Equal,   // To `expected`.
    Code,    // A function with the code `expected`, and the decoration `outline`.
    Class,   // It is `expected`, and still has the `outline`.
    Type,    // Its class is `expected`, which still has the `outline` if there is one.
    Length,  // That type, and the length `other`.
  };

  Step step;
  std::size_t position;  // Or the lookup that this one starts from.
  nb::object key = {};
  nb::object settled_by =
      {};  // Annotations never change, so this dictionary need not be read again.

  Check check = Check::Nothing;
  nb::object expected = {};
  nb::object outline = {};
  mutable unsigned int version = 0;  // Python's tag for the class when it last had the outline.
  std::size_t other = 0;
  Shape shape = {};
  pk2cpp_number number = {};
  std::vector<std::pair<std::size_t, std::uint8_t>> extents =
      {};                 // Axes, with their short lengths.
  std::size_t datum = 0;  // Where a launch keeps what it has read of the object.
};

struct Lookups {
  std::vector<Lookup> all;
  std::size_t data_count = 0;
};

/// One launch's results of a kernel's lookups.
class Findings {
 public:
  Findings(const Lookups& lookups, std::span<PyObject* const> given);

  enum class Fit : std::uint8_t { Yes, No, ConstantChanged };
  Fit fit() const { return fit_; }
  /// Unless the kernel fits, the first lookup that does not hold.
  std::size_t misfit() const { return objects_.size() - 1; }
  nb::handle object(std::size_t lookup) const { return objects_.at(lookup); }
  Datum& operator[](const Lookup& lookup) { return data_[lookup.datum]; }

 private:
  bool holds(const Lookup& lookup, nb::handle object);

  std::vector<nb::object> objects_;
  std::vector<Datum> data_;
  Fit fit_ = Fit::Yes;
};

/// Answers the frontend, and records each question.
class Recorder : public frontend::live::Interpreter {
 public:
  explicit Recorder(std::span<PyObject* const> given);

  ObjectId given(std::size_t position) const { return given_.at(position); }
  Lookups& lookups() { return lookups_; }
  bool has_passed_integers() const;

  ObjectId attribute(ObjectId owner, const std::string& name) override;
  ObjectId entry(ObjectId mapping, const std::string& key) override;
  ObjectId item(ObjectId sequence, std::size_t index) override;
  const frontend::live::Object& operator[](ObjectId id) override;
  void freeze(ObjectId number) override;
  void freeze_extent(ObjectId array, std::size_t axis) override;

 private:
  ObjectId follow(ObjectId owner, Lookup::Step step, const std::string& name, nb::object key);
  ObjectId add(Lookup lookup, nb::object object);
  void describe(std::size_t index);
  void describe_in_python(std::size_t index);

  Lookups lookups_;
  std::vector<nb::object> objects_;
  std::deque<std::optional<frontend::live::Object>> descriptions_;
  std::vector<ObjectId> given_;
  std::map<std::tuple<ObjectId, Lookup::Step, std::string>, ObjectId> asked_;
  std::map<PyObject*, ObjectId> met_;
  std::deque<Datum> read_;  // While they live, no two copies of arrays get one address.
};

}  // namespace pk2cpp::python
