#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace graft::gemm {

/// A size, an index, or a stride in elements.
using Index = std::int64_t;

/// The sizes of a product: A is m by k, B is k by n, and there are `batch` such products.
struct Sizes {
  Index m = 0;
  Index n = 0;
  Index k = 0;
  Index batch = 1;
};

/// The block of C that a micro-kernel keeps in registers.
struct Tile {
  Index rows = 0;
  Index columns = 0;

  constexpr bool operator==(const Tile&) const = default;
};

/// A view of a matrix, or of a batch of them. `Matrix{data, rows, columns}` is dense and row-major.
template <class T>
struct Matrix {
  T* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  /// The distance from one row to the next, in elements, like the other strides.
  Index row_stride = columns;
  Index column_stride = 1;
  /// An input with a batch of 1 is shared by all the products.
  Index batch = 1;
  /// The distance from one matrix of the batch to the next.
  Index batch_stride = 0;

  constexpr T& operator()(Index row, Index column, Index item = 0) const {
    return data[item * batch_stride + row * row_stride + column * column_stride];
  }

  /// The same memory with rows and columns swapped.
  constexpr Matrix transposed() const {
    return {data, columns, rows, column_stride, row_stride, batch, batch_stride};
  }

  /// `count` such matrices, `stride` elements apart.
  constexpr Matrix batched(Index count, Index stride) const {
    return {data, rows, columns, row_stride, column_stride, count, stride};
  }

  /// `count` dense matrices, one after another.
  constexpr Matrix batched(Index count) const { return batched(count, rows * columns); }

  constexpr operator Matrix<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, rows, columns, row_stride, column_stride, batch, batch_stride};
  }
};

template <class T, class... Rest>
Matrix(T*, Rest...) -> Matrix<T>;

/// An element at any address, as weights are in a mapped file. Such a matrix can only be packed.
template <class T>
struct Unaligned {
  std::byte bytes[sizeof(T)];
};

/// A dense row-major matrix of T that starts at `bytes`.
template <class T>
Matrix<const Unaligned<T>> unaligned_matrix(const void* bytes, Index rows, Index columns) {
  return {static_cast<const Unaligned<T>*>(bytes), rows, columns};
}

namespace detail {

constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index multiple) { return divide_up(value, multiple) * multiple; }

/// The same memory as elements of another type of the same size.
template <class To, class From>
Matrix<To> reinterpret(const Matrix<From>& matrix) {
  static_assert(sizeof(To) == sizeof(From));
  return {reinterpret_cast<To*>(matrix.data),
          matrix.rows,
          matrix.columns,
          matrix.row_stride,
          matrix.column_stride,
          matrix.batch,
          matrix.batch_stride};
}

template <class T>
Matrix<const Unaligned<T>> as_unaligned(const Matrix<const T>& matrix) {
  return reinterpret<const Unaligned<T>>(matrix);
}

}  // namespace detail
}  // namespace graft::gemm
