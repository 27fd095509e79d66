// cuBLAS and cuSOLVER, of the CUDA release that the code was compiled with.
#pragma once

#include <cctype>
#include <map>
#include <vector>

#include <pk2cpp/schedules/blas/matrix.hpp>
#include <pk2cpp/schedules/dataflow/local_arrays.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace pk2cpp::detail::blas {

class CudaLibrary {
 public:
  CudaLibrary(const std::string& file, std::string prefix, std::string suffix)
      : library_(file), prefix_(std::move(prefix)), suffix_(std::move(suffix)) {}

  bool is_present() const { return library_.has(prefix_ + "Create" + suffix_); }

  /// In the space's stream. The routine's name lacks only its prefix and its type's letter.
  template <class... Arguments>
  void call(const Kokkos::Cuda& space, char letter, const char* routine, Arguments... arguments) {
    const std::lock_guard lock(mutex_);
    const OnDevice current(space.cuda_device());
    void*& handle = handles_[space.cuda_stream()];
    if (handle == nullptr) {
      run("Create" + suffix_, &handle);
      run("SetStream" + suffix_, handle, space.cuda_stream());
    }
    run(static_cast<char>(std::toupper(letter)) + std::string(routine), handle, arguments...);
  }

 private:
  template <class... Arguments>
  void run(const std::string& routine, Arguments... arguments) const {
    const int status = library_.call<int>(prefix_ + routine, arguments...);
    if (status != 0)
      raise("RuntimeError", prefix_ + routine + " failed with status " + std::to_string(status));
  }

  Library library_;
  std::string prefix_;
  std::string suffix_;
  std::mutex mutex_;
  std::map<cudaStream_t, void*> handles_;
};

class OnCuda {
 public:
  explicit OnCuda(const Kokkos::Cuda& space) : space_(space) {}

  bool add_product(const Product& product) const {
    const auto& [alpha, a, b, beta, c] = product;
    if (product.steps() < (c.is_complex() ? 1 << 18 : 1 << 24) || !products().is_present())
      return false;
    const Factor left(a);
    const Factor right(b);
    products().call(space_, c.letter, "gemm_v2", int{left.is_transposed}, int{right.is_transposed},
                    static_cast<int>(c.rows), static_cast<int>(c.columns),
                    static_cast<int>(a.columns), alpha, a.data, left.pitch, b.data, right.pitch,
                    beta, c.data, c.pitch());
    return true;
  }

  Index factor_upper(const Matrix& a) const {
    if (a.rows < fewest_rows || !solvers().is_present() || !products().is_present())
      return left_undone;
    // cuSOLVER factors a lower triangle in half the time.
    constexpr int lower = 0;
    const int n = static_cast<int>(a.rows);
    const auto flipped = empty_array<char>(space_, "flipped", a.rows * a.rows * a.item);
    transpose(a.letter, n, a.data, a.pitch(), flipped.data(), n);
    int length = 0;
    solvers().call(space_, a.letter, "potrf_bufferSize", lower, n, flipped.data(), n, &length);
    const auto work = empty_array<char>(space_, "work", length * a.item);
    const auto info = empty_array<int>(space_, "info", 1);
    solvers().call(space_, a.letter, "potrf", lower, n, flipped.data(), n, work.data(), length,
                   info.data());
    transpose(a.letter, n, flipped.data(), n, a.data, a.pitch());
    return fetched(info.data(), 1)[0] == 0 ? 1 : 0;
  }

  Index solve(const Matrix& a, const Matrix& x) const {
    if (a.rows < fewest_rows || !solvers().is_present()) return left_undone;
    constexpr int untransposed = 0;
    const int n = static_cast<int>(a.rows);
    int length = 0;
    solvers().call(space_, a.letter, "getrf_bufferSize", n, n, a.data, a.pitch(), &length);
    const auto work = empty_array<char>(space_, "work", length * a.item);
    const auto pivots = empty_array<int>(space_, "pivots", n + 1);
    int* const info = pivots.data() + n;
    solvers().call(space_, a.letter, "getrf", n, n, a.data, a.pitch(), work.data(), pivots.data(),
                   info);
    const std::vector<int> found = fetched(pivots.data(), n + 1);
    if (found.back() != 0) return 0;
    if (x.columns > 0) {
      solvers().call(space_, a.letter, "getrs", untransposed, n, static_cast<int>(x.columns),
                     a.data, a.pitch(), pivots.data(), x.data, x.pitch(), info);
    }
    return sign_of(found.data(), n);
  }

 private:
  static constexpr Index fewest_rows = 8;
  static constexpr int release = CUDART_VERSION / 1000;

  static CudaLibrary& products() {
    static CudaLibrary library("libcublas.so." + std::to_string(release), "cublas", "_v2");
    return library;
  }

  static CudaLibrary& solvers() {
    static CudaLibrary library("libcusolver.so." + std::to_string(std::max(release - 1, 11)),
                               "cusolverDn", "");
    return library;
  }

  void transpose(char letter, int n, const char* from, int from_pitch, char* to,
                 int to_pitch) const {
    constexpr int untransposed = 0;
    constexpr int transposed = 1;
    alignas(16) const float single_one[2] = {1, 0};
    alignas(16) const double double_one[2] = {1, 0};
    alignas(16) const double zero[2] = {0, 0};
    const void* one = double_one;
    if (letter == 's' || letter == 'c') one = single_one;
    products().call(space_, letter, "geam", transposed, untransposed, n, n, one, from, from_pitch,
                    zero, to, to_pitch, to, to_pitch);
  }

  std::vector<int> fetched(const int* numbers, int count) const {
    std::vector<int> copy(static_cast<std::size_t>(count));
    require_success(cudaMemcpyAsync(copy.data(), numbers, copy.size() * sizeof(int),
                                    cudaMemcpyDeviceToHost, space_.cuda_stream()));
    space_.fence();
    return copy;
  }

  Kokkos::Cuda space_;
};

}  // namespace pk2cpp::detail::blas

#endif
