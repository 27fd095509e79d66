#include "python/core/launch.hpp"

#include <algorithm>
#include <array>

#include "python/core/interrupts.hpp"
#include "python/core/profile.hpp"
#include "python/core/results.hpp"
#include "runtime/error.hpp"

namespace pk2cpp::python {
namespace {

/// By the identity of a space. A program uses few, but may make an instance for every launch.
auto& targets() {
  static auto* const known = new std::vector<std::pair<nb::object, nb::object>>;
  return *known;
}
constexpr std::size_t most_targets = 32;

bool has_type(nb::handle object, nb::handle type) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr()));
}

std::int64_t integer(nb::handle object) {
  const std::int64_t value = PyLong_AsLongLong(object.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

bool is_shape(nb::handle policy) {
  return PyTuple_CheckExact(policy.ptr()) && nb::len(policy) >= 2 && nb::len(policy) <= 6;
}

/// Gives how many there are.
int read_integers(nb::handle sequence, std::span<std::int64_t> into) {
  const std::size_t count = nb::len(sequence);
  for (std::size_t i = 0; i < std::min(count, into.size()); ++i)
    into[i] = integer(nb::object(sequence[i]));
  return static_cast<int>(count);
}

/// Through sys.stdout, so that it keeps its place among Python's prints, in a notebook too.
void print(const char* text, std::size_t size) {
  const nb::handle out = PySys_GetObject("stdout");
  if (!out.is_valid() || out.is_none()) return;
  out.attr("write")(
      nb::steal(PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(size), "replace")));
}

std::string with_places(std::string message, const std::vector<std::string>& places) {
  for (std::size_t i = 0; i < places.size(); ++i) {
    const std::string mark = "{" + std::to_string(i) + "}";
    if (const std::size_t at = message.find(mark); at != std::string::npos)
      return message.replace(at, mark.size(), places[i]);
  }
  return message;
}

bool is_plain_range(nb::handle policy) {
  static const nb::handle step = interned("step");
  return PyRange_Check(policy.ptr()) && policy.attr(step).equal(nb::int_(1));
}

/// `values` are the workunit, the positional arguments, and then those of the keywords.
nb::object repeat_by_position(Pattern pattern, nb::handle label, nb::handle policy, Target& target,
                              std::span<PyObject* const> values,
                              std::span<PyObject* const> keywords) {
  const std::size_t count = values.size() - 1 - keywords.size();
  std::vector<PyObject*> given(values.begin(), values.end());
  std::rotate(given.begin() + 1, given.end() - std::ssize(keywords), given.end());
  const std::shared_ptr<Family> family = family_of(values[0]);
  for (std::size_t i = 0; family && i < family->kernels.size(); ++i) {
    const std::shared_ptr<Kernel> kernel = family->kernels[i];
    if (kernel->by_position != count || !kernel->direct) continue;
    std::vector<PyObject*> names(keywords.begin(), keywords.end());
    for (const nb::object& name : std::span(kernel->keywords).last(count))
      names.push_back(name.ptr());
    Launch launch(pattern, label, policy, target, given, names);
    if (launch.find() == kernel) return launch.run(kernel);
  }
  return {};
}

/// Null unless the launch is a plain one that has been made before.
nb::object repeat(Pattern pattern, std::span<PyObject* const> positional,
                  std::span<PyObject* const> keywords) {
  static const nb::handle space_name = interned("space");
  nb::handle label = Py_None;
  if (positional.size() >= 3 && (positional[0] == Py_None || PyUnicode_Check(positional[0]))) {
    label = positional[0];
    positional = positional.subspan(1);
  }
  if (positional.size() < 2) return {};
  const nb::handle policy = positional[0];
  const Package& parts = package();
  nb::object space = nb::none();
  if (has_type(policy, parts.range_policy) || has_type(policy, parts.team_policy) ||
      has_type(policy, parts.md_range_policy)) {
    space = policy.attr(space_name);
  } else if (PyIndex_Check(policy.ptr()) == 0 && !is_shape(policy) && !is_plain_range(policy)) {
    return {};
  }
  const auto known =
      std::ranges::find_if(targets(), [&](const auto& entry) { return entry.first.is(space); });
  if (known == targets().end()) return {};

  const nb::object target = known->second;
  if (positional.size() > 2) {
    return repeat_by_position(pattern, label, policy, *nb::inst_ptr<Target>(target),
                              {&positional[1], positional.size() - 1 + keywords.size()}, keywords);
  }
  // The values of the keywords follow the workunit.
  Launch launch(pattern, label, policy, *nb::inst_ptr<Target>(target),
                {&positional[1], 1 + keywords.size()}, keywords);
  const std::shared_ptr<Kernel> kernel = launch.find();
  return kernel && kernel->direct ? launch.run(kernel) : nb::object();
}

}  // namespace

Launch::Launch(Pattern pattern, nb::handle label, nb::handle policy, Target& target,
               std::span<PyObject* const> given, std::span<PyObject* const> keywords)
    : target_(target), given_(given), keywords_(keywords) {
  purpose_ = {pattern, ir::TypeKind::RangePolicy, 0, target.space(), target.checked()};
  read_policy(policy);
  if (label.is_none()) return;
  call_.label = PyUnicode_AsUTF8(label.ptr());
  if (call_.label == nullptr) throw nb::python_error();
}

void Launch::read_policy(nb::handle policy) {
  static const std::array names = {
      interned("begin"),     interned("end"),           interned("tiling"), interned("league_size"),
      interned("team_size"), interned("vector_length"), interned("scratch")};
  const auto& [begin, end, tiling, league_size, team_size, vector_length, scratch] = names;
  const auto field = [&](nb::handle name) { return nb::getattr(policy, name); };
  pk2cpp_policy& into = call_.policy;
  if (has_type(policy, package().range_policy)) {
    into.begin[0] = integer(field(begin));
    into.end[0] = integer(field(end));
  } else if (has_type(policy, package().team_policy)) {
    purpose_.policy = ir::TypeKind::TeamPolicy;
    into.end[0] = integer(field(league_size));
    const nb::object threads = field(team_size);
    const nb::object lanes = field(vector_length);
    into.any_team_size = threads.is_none();
    into.any_vector_length = lanes.is_none();
    if (!into.any_team_size) into.team_size = integer(threads);
    if (!into.any_vector_length) into.vector_length = integer(lanes);
    std::array<std::int64_t, 4> bytes = {};
    read_integers(field(scratch), bytes);
    for (std::size_t i = 0; i < bytes.size(); ++i) into.scratch[i / 2][i % 2] = bytes.at(i);
  } else if (has_type(policy, package().md_range_policy)) {
    purpose_.policy = ir::TypeKind::MDRangePolicy;
    purpose_.rank = read_integers(field(begin), into.begin);
    if (read_integers(field(end), into.end) != purpose_.rank || purpose_.rank < 2 ||
        purpose_.rank > 6)
      raise("ValueError", "an MDRangePolicy takes lists of one length, from 2 to 6");
    if (const nb::object tiles = field(tiling); !tiles.is_none()) read_integers(tiles, into.tile);
  } else if (is_shape(policy)) {
    purpose_.policy = ir::TypeKind::MDRangePolicy;
    purpose_.rank = read_integers(policy, into.end);
  } else if (PyRange_Check(policy.ptr())) {
    into.begin[0] = integer(policy.attr("start"));
    into.end[0] = integer(policy.attr("stop"));
  } else {
    into.end[0] = integer(policy);
  }
}

GivenPolicy Launch::policy() const {
  const pk2cpp_policy& given = call_.policy;
  const std::size_t rank = purpose_.pattern == Pattern::Dataflow ? 0 : std::max(purpose_.rank, 1);
  const bool has_team_size = purpose_.policy == ir::TypeKind::TeamPolicy && !given.any_team_size;
  return {{given.begin, rank},
          {given.end, rank},
          has_team_size ? std::optional(given.team_size) : std::nullopt};
}

bool Launch::meets_premises(const Kernel& kernel, const Family* family) {
  static thread_local std::vector<GivenArgument> arguments;
  arguments.clear();
  for (const auto& [object, symbol] : kernel.translation.parameters) {
    const Datum& datum = (*findings_)[kernel.lookups.all[static_cast<std::size_t>(object)]];
    arguments.push_back({datum.memory(), datum.argument.number.whole, symbol.written});
  }
  const Premises& premises = kernel.translation.premises;
  const GivenCall call{policy(), arguments};
  return premises.hold(call) &&
         !(family != nullptr && premises.could_settle_more(call) && family->settles_sizes());
}

bool Launch::fits(const std::shared_ptr<Kernel>& kernel, Family* family) {
  const auto same_name = [](const nb::object& a, PyObject* b) {
    return a.ptr() == b || PyUnicode_Compare(a.ptr(), b) == 0;
  };
  if (kernel->purpose != purpose_ || !std::ranges::equal(kernel->keywords, keywords_, same_name))
    return false;
  const Findings::Fit fit = findings_.emplace(kernel->lookups, given_).fit();
  if (family != nullptr && fit == Findings::Fit::ConstantChanged) family->constants_change = true;
  found_ = fit == Findings::Fit::Yes && meets_premises(*kernel, family) ? kernel : nullptr;
  return found_ != nullptr;
}

std::shared_ptr<Kernel> Launch::find() {
  const std::shared_ptr<Family> family = family_of(given_[0]);
  // A lookup may run Python code, which may change the family.
  for (std::size_t i = 0; family && i < family->kernels.size(); ++i) {
    if (fits(std::shared_ptr(family->kernels[i]), family.get())) return found_;
  }
  return nullptr;
}

nb::list Launch::path_to_change() {
  nb::list path;
  const std::shared_ptr<Family> family = family_of(given_[0]);
  if (!family || family->kernels.empty()) return path;
  const std::shared_ptr<Kernel> latest = family->kernels.back();
  findings_.reset();
  if (fits(latest, nullptr) || !findings_ || findings_->fit() == Findings::Fit::Yes) return path;
  const Lookup* lookup = &latest->lookups.all[findings_->misfit()];
  if (lookup->check == Lookup::Check::Data) return path;
  for (; lookup->step >= Lookup::Step::Attribute; lookup = &latest->lookups.all[lookup->position])
    path.insert(0, nb::make_tuple(lookup->step == Lookup::Step::Item, lookup->key));
  if (lookup->step == Lookup::Step::Fixed) return {};
  path.insert(0, lookup->position);
  return path;
}

/// A copy would miss the stores through another argument, or hide its own from it.
void Launch::refuse_overlap_with_copy(const Kernel& kernel, const Datum& copy,
                                      const ir::Symbol& of_copy) {
  for (const auto& [object, symbol] : kernel.translation.parameters) {
    const Datum& other = (*findings_)[kernel.lookups.all[static_cast<std::size_t>(object)]];
    if (&symbol == &of_copy || !(symbol.written || of_copy.written)) continue;
    if (copy.original->memory.may_meet(other.original ? other.original->memory : other.memory())) {
      raise("ValueError", "'" + of_copy.name +
                              "' is not aligned, so the kernel works on a copy, but '" +
                              symbol.name + "' lies in the same memory");
    }
  }
}

/// Does nothing unless the failure is that of a `raise`: "KernelError: {N}: Name: message".
void Launch::raise_kernels_own(const HostedTranslation& translation,
                               const std::string& failure) const {
  for (const auto& [place, exception] : translation.exceptions) {
    const std::string head = "KernelError: {" + std::to_string(place) + "}: " + exception.name;
    if (!failure.starts_with(head)) continue;
    const nb::object kind =
        exception.object ? nb::borrow(findings_->object(*exception.object))
                         : nb::module_::import_("pkgutil").attr("resolve_name")(
                               (exception.name.find('.') == std::string::npos ? "builtins." : "") +
                               exception.name);
    const std::string message = failure.substr(std::min(head.size() + 2, failure.size()));
    package().errors.attr("raise_at")(translation.places.at(place), kind,
                                      nb::bytes(message.data(), message.size()));
  }
}

std::vector<ResultReader::Argument> Launch::array_arguments(const Kernel& kernel) {
  std::vector<ResultReader::Argument> arrays;
  const pk2cpp_argument* passed = call_.arguments;
  for (const auto& [object, symbol] : kernel.translation.parameters) {
    const auto lookup = static_cast<std::size_t>(object);
    const Datum& datum = (*findings_)[kernel.lookups.all[lookup]];
    if (datum.shape.form == Form::Array)
      arrays.push_back({findings_->object(lookup), &datum, passed->data});
    ++passed;
  }
  return arrays;
}

nb::object Launch::run(const std::shared_ptr<Kernel>& kernel) {
  if (found_ != kernel && !fits(kernel, nullptr))
    raise("RuntimeError", "something that the kernel reads changed its type during the launch");
  const HostedTranslation& translation = kernel->translation;
  std::optional<ProfiledCall> profiled;
  if (is_profiling()) {
    std::uint64_t bytes = translation.bytes_per_iteration;
    const GivenPolicy given = policy();
    for (std::size_t axis = 0; axis < given.stops.size(); ++axis)
      bytes *= std::max<std::int64_t>(given.stops[axis] - given.starts[axis], 0);
    profiled.emplace(translation.name.c_str(),
                     translation.bytes_per_iteration > 0 ? bytes : pk2cpp_unknown_bytes);
  }
  Placement placement(target_, translation.parameters.size());
  for (const auto& [object, symbol] : translation.parameters) {
    Datum& datum = (*findings_)[kernel->lookups.all[static_cast<std::size_t>(object)]];
    if (datum.shape.form == Form::List && datum.shape.scalar != symbol.type.scalar())
      datum.convert_to(symbol.type.scalar());
    if (datum.original) refuse_overlap_with_copy(*kernel, datum, symbol);
    placement.add(datum, symbol.name, symbol.written);
  }
  std::vector<pk2cpp_number> results(count_numbers(translation.result));
  call_.results = results.data();
  call_.policy.instance = target_.instance();
  call_.name = translation.name.c_str();
  call_.may_hold_locks = translation.may_hold_locks;
  call_.may_be_interrupted = listen_for_interrupts();
  call_.arguments = placement.begin();

  const auto launch = kokkos().launch;
  // Not a guard: a daemon thread that asks for the GIL at exit is unwound, and must be free to be.
  PyThreadState* const thread = PyEval_SaveThread();
  const pk2cpp_error error = launch(kernel->entry, &call_);
  PyEval_RestoreThread(thread);

  const std::string failure = error != nullptr ? error : "";
  if (call_.output_size > 0) print(call_.output, call_.output_size);
  placement.end();
  if (failure.starts_with("KeyboardInterrupt") && PyErr_CheckSignals() != 0)
    throw nb::python_error();
  if (error != nullptr) raise_kernels_own(translation, failure);
  if (error != nullptr) check(with_places(failure, translation.places).c_str());
  if (translation.result.is(ir::TypeKind::None)) return nb::none();
  std::optional<std::vector<ResultReader::Argument>> arrays;
  if (purpose_.pattern == Pattern::Dataflow) arrays = array_arguments(*kernel);
  return ResultReader(results.data(), target_, std::move(arrays)).read(translation.result);
}

void remember_target(nb::handle space, nb::handle target) {
  auto& known = targets();
  if (std::ranges::any_of(known, [&](const auto& entry) { return entry.first.is(space); })) return;
  if (known.size() == most_targets) forget_targets();
  known.emplace_back(nb::borrow(space), nb::borrow(target));
}

void forget_targets() { std::exchange(targets(), {}); }

void restore_error() {
  try {
    try {
      throw;
    } catch (const runtime::Error& error) {
      // An interrupt kills the compiler too, and is the true cause.
      if (PyErr_CheckSignals() == 0) raise("ToolchainError", error.what());
    }
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

PyObject* call_function(PyObject* const* arguments, Py_ssize_t count, PyObject* names) {
  constexpr std::size_t most_arguments = 64;
  try {
    const nb::handle parameters = arguments[0];
    const std::size_t by_position = count - 2;
    const std::size_t by_name = names != nullptr ? PyTuple_GET_SIZE(names) : 0;
    const auto known =
        std::ranges::find_if(targets(), [](const auto& entry) { return entry.first.is_none(); });
    if (known == targets().end() || by_position > nb::len(parameters) ||
        by_position + by_name > most_arguments)
      return Py_NewRef(Py_NotImplemented);
    std::array<PyObject*, most_arguments> keywords{};
    for (std::size_t i = 0; i < by_position + by_name; ++i)
      keywords.at(i) = i < by_position ? PyTuple_GET_ITEM(parameters.ptr(), i)
                                       : PyTuple_GET_ITEM(names, i - by_position);
    const nb::object target = known->second;
    Launch launch(Pattern::Dataflow, Py_None, nb::int_(0), *nb::inst_ptr<Target>(target),
                  {arguments + 1, 1 + by_position + by_name},
                  {keywords.data(), by_position + by_name});
    const std::shared_ptr<Kernel> kernel = launch.find();
    return kernel ? launch.run(kernel).release().ptr() : Py_NewRef(Py_NotImplemented);
  } catch (const std::exception&) {
    restore_error();
    return nullptr;
  }
}

PyObject* dispatch(Pattern pattern, PyObject* const* arguments, Py_ssize_t count, PyObject* names) {
  try {
    const std::span positional(arguments, count);
    const std::span<PyObject* const> keywords(
        names != nullptr ? &PyTuple_GET_ITEM(names, 0) : nullptr,
        names != nullptr ? PyTuple_GET_SIZE(names) : 0);
    if (nb::object result = repeat(pattern, positional, keywords); result.is_valid())
      return result.release().ptr();

    nb::list given;
    for (PyObject* const argument : positional) given.append(nb::handle(argument));
    nb::dict named;
    for (std::size_t i = 0; i < keywords.size(); ++i)
      named[nb::handle(keywords[i])] = nb::handle(arguments[count + i]);
    constexpr std::array patterns = {"for", "reduce", "scan"};
    return package()
        .launch(patterns.at(static_cast<std::size_t>(pattern)), nb::tuple(given), named)
        .release()
        .ptr();
  } catch (const std::exception&) {
    restore_error();
    return nullptr;
  }
}

}  // namespace pk2cpp::python
