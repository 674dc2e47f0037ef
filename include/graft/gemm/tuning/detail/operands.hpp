#pragma once

#include <cstddef>
#include <graft/gemm/detail/buffer.hpp>
#include <graft/gemm/matrix.hpp>
#include <graft/gemm/tuning/problem.hpp>
#include <graft/mlgo/vocabulary.hpp>
#include <type_traits>
#include <vector>

namespace graft::gemm::tuning::detail {

template <class T>
inline constexpr mlgo::DataType data_type_of = std::is_integral_v<T>      ? mlgo::DataType::qasymm8
                                               : std::is_same_v<T, float> ? mlgo::DataType::f32
                                                                          : mlgo::DataType::f16;

/// The matrices of a problem, on the host.
template <class T>
class Operands {
  std::vector<gemm::detail::Buffer<T>> buffers_;

 public:
  explicit Operands(const Problem& problem)
      : a(filled(problem.m, problem.k, problem.batch)),
        b(filled(problem.k, problem.n, problem.batch)),
        c(filled(problem.m, problem.n, problem.batch)) {}

  const Matrix<const T> a;
  const Matrix<const T> b;
  const Matrix<T> c;

 private:
  /// Untouched pages would all be one page of zeros, which never leaves the cache.
  Matrix<T> filled(Index rows, Index columns, Index batch) {
    const Index size = rows * columns * batch;
    T* const data = buffers_.emplace_back(gemm::detail::allocate<T>(size)).get();
    const T values[]{T(1.0F), T(3.0F), T(0.0F), T(2.0F)};
    for (Index i = 0; i < size; ++i) data[i] = values[i % std::ssize(values)];
    return Matrix{data, rows, columns}.batched(batch);
  }
};

}  // namespace graft::gemm::tuning::detail
