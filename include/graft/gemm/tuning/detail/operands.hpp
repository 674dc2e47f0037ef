#pragma once

#include <cstddef>
#include <graft/gemm/detail/traits.hpp>
#include <graft/gemm/matrix.hpp>
#include <graft/gemm/tuning/problem.hpp>
#include <graft/mlgo/vocabulary.hpp>
#include <memory>
#include <vector>

namespace graft::gemm::tuning::detail {

template <class T>
inline constexpr mlgo::DataType data_type_of = gemm::detail::Element<T>::data_type;

/// The matrices of a problem, on the host.
template <class T>
class Operands {
  std::vector<std::vector<T>> buffers_;

 public:
  explicit Operands(const Problem& problem)
      : a(filled(problem.m, problem.k, problem.batch)),
        b(filled(problem.k, problem.n, problem.batch)),
        c(filled(problem.m, problem.n, problem.batch)) {}

  Operands(const Operands&) = delete;
  Operands& operator=(const Operands&) = delete;

  const Matrix<const T> a;
  const Matrix<const T> b;
  const Matrix<T> c;

 private:
  /// On a cache line, so that timings do not depend on where the allocator puts it.
  Matrix<T> filled(Index rows, Index columns, Index batch) {
    constexpr std::size_t cache_line = 64;
    const Index size = rows * columns * batch;
    std::vector<T>& buffer = buffers_.emplace_back(static_cast<std::size_t>(size) + cache_line);
    void* start = buffer.data();
    std::size_t room = cache_line;
    T* const data = static_cast<T*>(std::align(cache_line, 0, start, room));
    const T values[]{T(1.0F), T(3.0F), T(0.0F), T(2.0F)};
    for (Index i = 0; i < size; ++i) data[i] = values[i % std::ssize(values)];
    return Matrix{data, rows, columns}.batched(batch);
  }
};

}  // namespace graft::gemm::tuning::detail
