#include "python/core/results.hpp"

#include <algorithm>
#include <span>

#include <nanobind/ndarray.h>

#include "python/core/session.hpp"

namespace pk2cpp::python {
namespace {

constexpr std::size_t numbers_before_extents = 3;

template <class Pointer>
Pointer as_pointer(const pk2cpp_number& number) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): results are passed as numbers.
  return reinterpret_cast<Pointer>(static_cast<std::uintptr_t>(number.whole));
}

nb::dlpack::dtype dtype_of(ir::Scalar scalar) {
  using enum nb::dlpack::dtype_code;
  const auto code = scalar == ir::Scalar::Bool ? Bool
                    : ir::is_signed(scalar)    ? Int
                    : ir::is_unsigned(scalar)  ? UInt
                    : ir::is_float(scalar)     ? Float
                                               : Complex;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(scalar)), 1};
}

nb::handle numpy_member(const char* name) {
  static const nb::handle numpy = nb::module_::import_("numpy").release();
  return nb::object(numpy.attr(name));  // The module keeps it alive.
}

}  // namespace

struct ResultReader::Layout {
  ir::Scalar scalar;
  char* address;
  std::size_t rank;
  std::array<std::size_t, pk2cpp_most_axes> extents = {};
  std::array<std::int64_t, pk2cpp_most_axes> strides = {};

  /// The package's function `name`, called with these after `first` and `second`.
  template <class... More>
  nb::object pass_to(const char* name, nb::handle first, std::intptr_t second, More... more) const {
    nb::list shape;
    nb::list steps;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      shape.append(extents.at(axis));
      steps.append(strides.at(axis) * static_cast<std::int64_t>(size_of(scalar)));
    }
    return nb::module_::import_("pk2cpp._launching.results")
        .attr(name)(first, second, nb::tuple(shape), nb::tuple(steps), more...);
  }
};

std::size_t count_numbers(const ir::Type& type) {
  if (const auto* list = type.as<ir::FixedListType>())
    return list->length * count_numbers(list->element);
  if (type.is(ir::TypeKind::View))
    return numbers_before_extents + 2 * static_cast<std::size_t>(type.rank());
  std::size_t count = type.is(ir::TypeKind::Number) ? 1 : 0;
  for (const ir::Type& item : type.parts()) count += count_numbers(item);
  return count;
}

nb::object ResultReader::read(const ir::Type& type) {
  if (type.is(ir::TypeKind::None)) return nb::none();
  if (type.is(ir::TypeKind::View)) return array(type);
  if (type.is(ir::TypeKind::Number)) {
    nb::object value = number();
    return arrays_ && !type.is_pythons()
               ? numpy_member(std::string(ir::name_of(type.scalar())).c_str())(value)
               : value;
  }
  nb::list items;
  if (const auto* list = type.as<ir::FixedListType>()) {
    for (int i = 0; i < list->length; ++i) items.append(read(list->element));
    return numpy_member("array")(items, std::string(ir::name_of(ir::innermost_of(type).scalar())));
  }
  for (const ir::Type& item : type.items()) items.append(read(item));
  return nb::tuple(items);
}

nb::object ResultReader::number() {
  const pk2cpp_number& given = *next_++;
  switch (given.kind) {
    case pk2cpp_boolean: return nb::bool_(given.whole != 0);
    case pk2cpp_signed: return nb::int_(given.whole);
    case pk2cpp_unsigned: return nb::int_(static_cast<std::uint64_t>(given.whole));
    case pk2cpp_real: return nb::float_(given.real);
    default: return nb::steal(PyComplex_FromDoubles(given.real, given.imaginary));
  }
}

nb::object ResultReader::array(const ir::Type& type) {
  const pk2cpp_number* const numbers = std::exchange(next_, next_ + count_numbers(type));
  Layout layout{type.scalar(), as_pointer<char*>(numbers[2]),
                static_cast<std::size_t>(type.rank())};
  for (std::size_t axis = 0; axis < layout.rank; ++axis) {
    layout.extents.at(axis) =
        static_cast<std::size_t>(numbers[numbers_before_extents + axis].whole);
    layout.strides.at(axis) = numbers[numbers_before_extents + layout.rank + axis].whole;
  }
  if (numbers[0].whole == 0) return part_of_argument(layout);
  const nb::capsule owner(as_pointer<void*>(numbers[0]),
                          as_pointer<void (*)(void*) noexcept>(numbers[1]));
  return new_array(layout, owner);
}

nb::object ResultReader::part_of_argument(const Layout& layout) const {
  const Argument* holder = nullptr;
  for (const Argument& argument : *arrays_) {
    const pk2cpp_argument& given = argument.datum->argument;
    if (argument.datum->shape.scalar != layout.scalar) continue;
    const std::ptrdiff_t offset = layout.address - static_cast<const char*>(argument.address);
    const auto rank = static_cast<std::size_t>(argument.datum->shape.rank);
    const auto is_same = [&](std::size_t axis) {
      return std::cmp_equal(given.extents[axis], layout.extents.at(axis)) &&
             (given.extents[axis] < 2 || given.strides[axis] == layout.strides.at(axis));
    };
    bool is_whole = offset == 0 && rank == layout.rank;
    for (std::size_t axis = 0; is_whole && axis < rank; ++axis) is_whole = is_same(axis);
    if (is_whole) return nb::borrow(argument.object);
    const frontend::live::Memory memory = argument.datum->memory();
    const std::uintptr_t at_home = reinterpret_cast<std::uintptr_t>(given.data) + offset;
    if (holder == nullptr && at_home >= memory.begin && at_home < memory.end) holder = &argument;
  }
  if (holder == nullptr) return new_array(layout, nb::none());  // It has no elements.
  return layout.pass_to("window_on", holder->object,
                        layout.address - static_cast<const char*>(holder->address));
}

nb::object ResultReader::new_array(const Layout& layout, nb::handle owner) const {
  const nb::handle model = arrays_->empty() ? nb::none() : arrays_->front().object;
  if (target_.on_gpu()) {
    return layout.pass_to("from_device", model, reinterpret_cast<std::intptr_t>(layout.address),
                          std::string(ir::name_of(layout.scalar)), target_.device(), owner);
  }
  nb::object array =
      nb::cast(nb::ndarray<nb::numpy>(layout.address, layout.rank, layout.extents.data(), owner,
                                      layout.strides.data(), dtype_of(layout.scalar)),
               nb::rv_policy::reference);
  if (model.is_none() || model.type().is(array.type())) return array;
  return nb::module_::import_("pk2cpp._launching.results").attr("from_host")(model, array);
}

}  // namespace pk2cpp::python
