// What the dialects offer, by canonical name: "len", "np.zeros", "array.fill".
#pragma once

#include <functional>
#include <initializer_list>
#include <map>

#include "frontend/names/value.hpp"

namespace pk2cpp::frontend {

class Context;
struct Invocation;
struct Iteration;

enum class Where { Anywhere, Host, Kernel };

enum class Decorator {
  None,
  Function,
  TypedFunction,  // Its annotations convert even on the host.
  Class,
  TypedClass,  // As an annotation in a kernel, it admits only objects.
  Cache,       // Of a function that must depend on its arguments alone.
  Notation,    // The function's header and body are its dialect's to read.
};

class Catalogue {
 public:
  using Handler = std::function<Value(Invocation&)>;
  using Attributes = std::optional<Value> (*)(Context&, const Expr& object, const std::string& name,
                                              Span);

  struct Entry {
    Where where = Where::Anywhere;
    Handler handler = nullptr;  // Null for what cannot be called.
    std::optional<double> constant = std::nullopt;
    Decorator decorator = Decorator::None;

    /// The number type that it names, if it names one.
    std::function<Type(const Context&)> number = nullptr;

    /// If calling it makes an iterator, how a loop runs through that.
    Iteration (*iterate)(Context&, const Value& iterator) = nullptr;
    bool is_elementwise = false;          // In a kernel, it takes arrays for its numbers.
    Handler in_array_function = nullptr;  // In place of `handler`, where arrays are taken whole.
  };

  struct Library {
    std::string name;      // That its entries start with: "np" for "cupy".
    bool is_vast = false;  // Most of it is not listed, so a near miss is no misspelling.
  };

  /// The values of a kind of type. Its methods are the entries under `prefix`.
  struct Members {
    std::string prefix = "other";
    Attributes attributes = nullptr;
  };

  // ---- Registering ----

  void add(std::initializer_list<std::string_view> paths, Where where, const Handler& handler);

  void add_elementwise(std::initializer_list<std::string_view> paths, const Handler& handler);
  void add_for_array_functions(std::initializer_list<std::string_view> paths,
                               const Handler& handler);
  /// Names that exist, but cannot be called.
  void add_names(std::string_view prefix, std::initializer_list<std::string_view> names);
  void add_constant(const std::string& path, double value) { entry(path).constant = value; }
  void add_decorators(std::initializer_list<std::string_view> paths, Decorator decorator);
  void add_library(const std::string& module, Library library);
  void add_members(std::initializer_list<TypeKind> kinds, const Members& members);

  /// The entry, which is added if it is new.
  Entry& entry(std::string_view path) { return entries_[std::string(path)]; }

  // ---- Looking up ----

  const Entry* find(std::string_view path) const;
  bool contains(std::string_view path) const { return find(path) != nullptr; }

  /// The entry that `value` names, or one that offers nothing.
  const Entry& entry_of(const Value& value) const;
  Decorator decorator(std::string_view path) const;

  /// The last parts of the paths that are `prefix` and one more name.
  std::vector<std::string> names_under(const std::string& prefix) const;

  /// What importing `module` gives, or null.
  const Library* library(std::string_view module) const;
  bool is_in_vast_library(std::string_view path) const;
  Members members_of(const Type& type) const;

 private:
  std::map<std::string, Entry, std::less<>> entries_;
  std::map<std::string, Library, std::less<>> libraries_;
  std::map<TypeKind, Members> members_;
};

}  // namespace pk2cpp::frontend
