#pragma once

#include <algorithm>
#include <cstdint>
#include <graft/eval/products.hpp>
#include <type_traits>

namespace graft::detail::eval {

/// A product of a [rows, depth] and a [depth, columns] matrix.
struct ProductSize {
  std::int64_t rows;
  std::int64_t depth;
  std::int64_t columns;
};

/// This many rows of the right factor are worked on at a time, so that they stay in the cache.
inline constexpr std::int64_t depth_block = 128;

/// c += a * b for one row of a and `length` columns of b, whose rows are `stride` apart.
template <class T>
void add_row_product(const T* a, const T* b, std::int64_t stride, std::int64_t depth, T* __restrict c,
                     std::int64_t length) {
  std::int64_t k = 0;
  // Four rows at once, or loading and storing c would take most of the time.
  for (; k + 4 <= depth; k += 4) {
    const T* row = b + k * stride;
    for (std::int64_t j = 0; j < length; ++j) {
      c[j] += a[k] * row[j] + a[k + 1] * row[stride + j] + a[k + 2] * row[2 * stride + j] +
              a[k + 3] * row[3 * stride + j];
    }
  }
  for (; k < depth; ++k) {
    for (std::int64_t j = 0; j < length; ++j) c[j] += a[k] * b[k * stride + j];
  }
}

/// c += a * b for row-major matrices. The rows of a are `a_stride` apart.
template <class T>
[[gnu::noinline]] void add_product(const T* a, std::int64_t a_stride, const T* b, T* c, ProductSize size) {
  if constexpr (std::is_same_v<T, float>) {
    constexpr std::int64_t least_work = 4096;
    if (product_routine != nullptr && size.rows * size.depth * size.columns >= least_work)
      return product_routine({a, a_stride, b, c, size.rows, size.depth, size.columns});
  }
  constexpr std::int64_t column_block = 512;
  for (std::int64_t j = 0; j < size.columns; j += column_block) {
    for (std::int64_t k = 0; k < size.depth; k += depth_block) {
      for (std::int64_t i = 0; i < size.rows; ++i) {
        add_row_product(a + i * a_stride + k, b + k * size.columns + j, size.columns,
                        std::min(depth_block, size.depth - k), c + i * size.columns + j,
                        std::min(column_block, size.columns - j));
      }
    }
  }
}

}  // namespace graft::detail::eval
