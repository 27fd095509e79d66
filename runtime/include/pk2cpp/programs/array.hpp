// Arrays as host code holds them.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <pk2cpp/kernels/view.hpp>
#include <pk2cpp/programs/buffer.hpp>
#include <pk2cpp/programs/shape.hpp>

namespace pk2cpp {
namespace detail {

/// What the holders of one array share. Its parts, such as slices, share only the buffer.
struct ArrayState {
  std::shared_ptr<Buffer> buffer;
  Shape shape;
  Order order = Order::Right;  // The one that resizing keeps.

  /// Zeros with the extents of `shape`.
  static ArrayState allocate(const Shape& shape, Order order, std::size_t element_bytes) {
    shape.validate(element_bytes);
    auto buffer = std::make_shared<Buffer>(static_cast<std::size_t>(shape.size()) * element_bytes);
    // With one place for it to go, a lack of memory can be reported where the array is made.
    if (!has_device) buffer->host(Access::Read);
    return {std::move(buffer), shape.packed(order), order};
  }

  template <class T>
  T* host(Access access) const {
    return reinterpret_cast<T*>(buffer->host(access));
  }
};

template <class Layout>
inline constexpr Order order_of =
    std::is_same_v<Layout, Kokkos::LayoutLeft> ? Order::Left : Order::Right;

/// As NumPy's astype() on x86-64, where a float beyond every int64 becomes the lowest one.
template <class To, class From>
To convert(From x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else if constexpr (std::is_same_v<To, bool>) {
    return x != From();
  } else if constexpr (is_complex<To> && is_complex<From>) {
    return To(convert<typename To::value_type>(x.real()),
              convert<typename To::value_type>(x.imag()));
  } else if constexpr (is_complex<To>) {
    return To(convert<typename To::value_type>(x));
  } else if constexpr (is_complex<From>) {
    return convert<To>(x.real());
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (std::is_same_v<To, std::uint64_t> && x >= 0 && x < From(0x1p64)) return static_cast<To>(x);
    return static_cast<To>(x >= From(-0x1p63) && x < From(0x1p63) ? static_cast<Index>(x)
                                                                  : INT64_MIN);
  } else {
    return static_cast<To>(x);
  }
}

/// Between arrays that have the same extents and do not overlap.
template <class To, class From>
void copy_elements(const ArrayState& to, const ArrayState& from) {
  const Index count = to.shape.size();
  if (count == 0) return;
  const auto both = [&](Order order) {
    return to.shape.is_packed(order) && from.shape.is_packed(order);
  };
  const bool in_step = both(Order::Right) || both(Order::Left);
  if (has_device && std::is_same_v<To, From> && in_step && from.buffer->is_only_on_device()) {
    Buffer::copy<DeviceMemory, DeviceMemory>(
        to.buffer->device(Access::Write) + to.shape.offset * sizeof(To),
        from.buffer->device(Access::Read) + from.shape.offset * sizeof(To), count * sizeof(To));
    return;
  }
  const From* source = from.host<From>(Access::Read);
  To* target = to.host<To>(Access::Write);
  if (in_step) {
    std::transform(source + from.shape.offset, source + from.shape.offset + count,
                   target + to.shape.offset, [](From x) { return convert<To>(x); });
    return;
  }
  Cursor reader(from.shape);
  Cursor writer(to.shape);
  for (Index i = 0; i < count; ++i) target[writer.next()] = convert<To>(source[reader.next()]);
}

template <class To, class From>
ArrayState copy_of(const ArrayState& from, Order order) {
  ArrayState result = ArrayState::allocate(from.shape, order, sizeof(To));
  copy_elements<To, From>(result, from);
  return result;
}

template <class T>
struct Fill {
  T* data;
  Shape shape;
  T value;

  KOKKOS_FUNCTION void operator()(Index position) const { data[shape.offset_at(position)] = value; }
};

template <class Space, class T>
void fill_in(const ArrayState& state, T value) {
  const Index count = state.shape.size();
  const Shape shape =
      state.shape.is_contiguous() ? Shape{1, state.shape.offset, {count}, {1}} : state.shape;
  const Fill<T> fill = {reinterpret_cast<T*>(state.buffer->in<Space>(Access::Write)), shape, value};
  constexpr Index worth_threads = 4096;
  if (is_host_space<Space> && count < worth_threads) {
    for (Index i = 0; i < count; ++i) fill(i);
  } else {
    Kokkos::parallel_for("pk2cpp fill",
                         Kokkos::RangePolicy<Space, Kokkos::IndexType<Index>>(0, count), fill);
  }
}

/// Whether the subscripts leave no gaps. From the slowest axis on they must be indices, then a
/// slice without a step, then whole axes.
template <Order Fastest, class... Subscripts>
constexpr bool keeps_layout() {
  constexpr int rank = sizeof...(Subscripts);
  constexpr bool sliced[] = {std::is_base_of_v<Bounds, Subscripts>..., false};
  constexpr bool whole[] = {std::is_same_v<Subscripts, Slice<0>>..., false};
  constexpr bool stepped[] = {std::is_same_v<Subscripts, Slice<3>>..., false};
  bool inside = false;
  for (int i = 0; i != rank; ++i) {
    const int axis = Fastest == Order::Left ? rank - 1 - i : i;
    if (stepped[axis] || (inside && !whole[axis])) return false;
    inside = sliced[axis];
  }
  return true;
}

/// Kokkos's way to write a rank: T with that many stars.
template <class T, int Rank>
struct Stars : Stars<T*, Rank - 1> {};
template <class T>
struct Stars<T, 0> : Identity<T> {};

}  // namespace detail

/// A handle: its copies are the same array.
template <class T, int Rank, class Layout = Kokkos::LayoutRight>
class Array {
  static_assert(Rank >= 0 && Rank <= detail::max_rank);
  static constexpr bool strided = std::is_same_v<Layout, Kokkos::LayoutStride>;

 public:
  using value_type = T;
  static constexpr detail::Order order = detail::order_of<Layout>;

  Array() : Array(detail::ArrayState::allocate({Rank}, order, sizeof(T))) {}
  explicit Array(detail::ArrayState state)
      : state_(std::make_shared<detail::ArrayState>(std::move(state))) {}

  // Declaring these leaves out the moves, which would leave a handle on nothing.
  Array(const Array&) = default;
  Array& operator=(const Array&) = default;

  /// The same array, with its layout forgotten.
  template <class Other, bool Forgets = strided, std::enable_if_t<Forgets, int> = 0>
  Array(const Array<T, Rank, Other>& other) : state_(other.state_) {}

  const detail::ArrayState& state() const { return *state_; }
  const detail::Shape& shape() const { return state_->shape; }

  template <class... Indices>
  T operator()(Indices... indices) const {
    return state_->host<T>(detail::Access::Read)[offset_of(indices...)];
  }

  /// The element as a place to store in, which is good until the next launch or resize.
  template <class... Indices>
  T& at(Indices... indices) const {
    return state_->host<T>(detail::Access::Write)[offset_of(indices...)];
  }

  template <class Space>
  void fill(T value) const {
    if constexpr (!detail::is_host_space<Space>) {
      if (state_->buffer->is_only_on_host()) return fill<Kokkos::DefaultHostExecutionSpace>(value);
    }
    detail::fill_in<Space>(*state_, value);
  }

  /// NumPy's self[...] = source.
  template <class From, int FromRank, class FromLayout>
  void assign(const Array<From, FromRank, FromLayout>& source) const {
    detail::ArrayState from = source.state();
    if (from.buffer == state_->buffer) from = detail::copy_of<From, From>(from, state_->order);
    from.shape = from.shape.broadcast(shape());
    detail::copy_elements<T, From>(*state_, from);
  }

  /// Moves to a new buffer, keeping the elements that both have. Earlier slices keep the old one.
  void resize(Index axis, Index extent) const {
    if (axis < 0 || axis >= Rank)
      raise("ValueError", "the array has no axis " + std::to_string(axis));
    detail::ArrayState old = *state_;
    if (extent == old.shape.extents[axis]) return;
    detail::Shape wanted = old.shape;
    wanted.extents[axis] = extent;
    *state_ = detail::ArrayState::allocate(wanted, old.order, sizeof(T));
    detail::ArrayState kept = *state_;
    kept.shape.extents[axis] = old.shape.extents[axis] = std::min(extent, old.shape.extents[axis]);
    detail::copy_elements<T, T>(kept, old);
  }

  /// A view for one launch under the policy. It does not keep the array alive.
  template <class Policy>
  auto for_reading(const Policy& /*policy*/) const {
    return view<typename Policy::execution_space>(detail::Access::Read,
                                                  std::make_index_sequence<Rank>());
  }

  template <class Policy>
  auto for_writing(const Policy& /*policy*/) const {
    return view<typename Policy::execution_space>(detail::Access::Write,
                                                  std::make_index_sequence<Rank>());
  }

 private:
  template <class, int, class>
  friend class Array;

  template <class... Indices>
  Index offset_of(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank, "an array takes one index for each axis");
    Index offset = shape().offset;
    [[maybe_unused]] int axis = 0;
    ((offset += shape().wrap(indices, axis) * shape().strides[axis], ++axis), ...);
    return offset;
  }

  template <class Space, std::size_t... Axes>
  auto view(detail::Access access, std::index_sequence<Axes...> /*all*/) const {
    T* const data = reinterpret_cast<T*>(state_->buffer->in<Space>(access)) +
                    (shape().size() > 0 ? shape().offset : 0);
    if constexpr (strided) {
      return Subview<T, Rank>(data, shape().extents, shape().strides);
    } else {
      using View =
          Kokkos::View<typename detail::Stars<T, Rank>::type, Layout, typename Space::memory_space,
                       Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
      return View(data, static_cast<std::size_t>(shape().extents[Axes])...);
    }
  }

  std::shared_ptr<detail::ArrayState> state_;
};

template <class T, class Layout = Kokkos::LayoutRight, class... Extents>
auto zeros(Extents... extents) {
  return Array<T, sizeof...(Extents), Layout>(detail::ArrayState::allocate(
      detail::shape_of(extents...), detail::order_of<Layout>, sizeof(T)));
}

template <class T, int Rank, class Layout>
Index extent(const Array<T, Rank, Layout>& array, Index axis) {
  return axis < 0 || axis >= Rank ? 1 : array.shape().extents[axis];
}

template <class T, int Rank, class Layout>
Index size(const Array<T, Rank, Layout>& array) {
  return array.shape().size();
}

/// What an array function gave, with no copy. It may be a part of one of the `known` arrays.
template <class Result, class Policy, class V, class... Arrays>
Result returned(const Policy& /*policy*/, const V& view, const Arrays&... known) {
  using T = typename Result::value_type;
  detail::Shape shape;
  for (int axis = 0; axis < detail::ViewTraits<V>::rank; ++axis)
    shape.add_axis(view.extent(axis), view.stride(axis));
  if (shape.size() == 0)
    return Result(detail::ArrayState::allocate(shape, Result::order, sizeof(T)));
  std::vector<std::shared_ptr<detail::Buffer>> buffers = {known.state().buffer...};
  if (const auto* allocation = view.share.allocation) {
    buffers.push_back(std::make_shared<detail::Buffer>(
        static_cast<char*>(allocation->memory), allocation->bytes,
        detail::is_host_space<typename Policy::execution_space>, std::make_shared<V>(view)));
  }
  const auto buffer = *std::find_if(buffers.begin(), buffers.end(), [&](const auto& one) {
    return one->offset_of(view.data()).has_value();
  });
  shape.offset = static_cast<Index>(*buffer->offset_of(view.data()) / sizeof(T));
  return Result(detail::ArrayState{buffer, shape});
}

/// NumPy's basic indexing: the result shares the elements.
template <class T, int Rank, class Layout, class... Subscripts>
auto subview(const Array<T, Rank, Layout>& array, Subscripts... subscripts) {
  static_assert(sizeof...(Subscripts) == Rank, "an array takes one subscript for each axis");
  detail::Shape part = {0, array.shape().offset};
  [[maybe_unused]] int axis = 0;
  (array.shape().select(subscripts, axis++, part), ...);
  constexpr bool contiguous = detail::keeps_layout<detail::order_of<Layout>, Subscripts...>();
  return Array<T, detail::count_slices<Subscripts...>,
               std::conditional_t<contiguous, Layout, Kokkos::LayoutStride>>(
      detail::ArrayState{array.state().buffer, part, array.state().order});
}

}  // namespace pk2cpp
