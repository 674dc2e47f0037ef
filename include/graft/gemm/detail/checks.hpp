#pragma once

#include <graft/core/error.hpp>
#include <graft/gemm/epilogue.hpp>
#include <graft/gemm/matrix.hpp>
#include <span>

namespace graft::gemm::detail {

using graft::detail::fail;

template <class T>
void check_sizes(const char* name, const Matrix<T>& matrix) {
  if (matrix.rows < 0 || matrix.columns < 0 || matrix.batch < 0)
    fail(name, " has a negative size: ", matrix.batch, " of ", matrix.rows, "x", matrix.columns);
}

template <class T>
bool is_empty(const Matrix<T>& matrix) {
  return matrix.rows == 0 || matrix.columns == 0 || matrix.batch == 0;
}

template <class T>
void check_data(const char* name, const Matrix<T>& matrix) {
  if (matrix.data == nullptr && !is_empty(matrix)) fail(name, " has elements but its data is null");
}

template <class T>
Sizes sizes_of_product(const Matrix<const T>& a, const Matrix<const T>& b) {
  check_sizes("A", a);
  check_sizes("B", b);
  if (a.columns != b.rows)
    fail("cannot multiply A, which is ", a.rows, "x", a.columns, ", by B, which is ", b.rows, "x", b.columns);
  if (a.batch != b.batch && a.batch != 1 && b.batch != 1)
    fail("A is a batch of ", a.batch, " but B is a batch of ", b.batch);
  return {a.rows, b.columns, a.columns, a.batch == 1 ? b.batch : a.batch};
}

template <class T>
void check_result(const Matrix<T>& c, const Sizes& sizes) {
  if (c.rows != sizes.m || c.columns != sizes.n)
    fail("C is ", c.rows, "x", c.columns, " but A times B is ", sizes.m, "x", sizes.n);
  if (c.batch != sizes.batch) fail("C is a batch of ", c.batch, " but A times B is a batch of ", sizes.batch);
  check_data("C", c);
  const bool repeats = (c.rows > 1 && c.row_stride == 0) || (c.columns > 1 && c.column_stride == 0) ||
                       (c.batch > 1 && c.batch_stride == 0);
  if (repeats && !is_empty(c)) fail("C has a stride of zero, so its elements overlap");
}

template <class T>
void check_bias(const char* line, std::span<const T> bias, Index lines, Index batch) {
  const Index size = std::ssize(bias);
  if (size != 0 && size != lines && size != lines * batch)
    fail("the ", line, " bias has ", size, " values but C has ", lines, " ", line, "s");
}

inline void check_multipliers(const char* line, std::span<const Multiplier> values, Index lines,
                              Index batch) {
  const Index size = std::ssize(values);
  if (size != 0 && size != lines && size != lines * batch)
    fail("there are ", size, " ", line, " multipliers but C has ", lines, " ", line, "s");
}

inline void check_zero_point(const char* name, std::int32_t zero_point, bool is_signed) {
  const std::int32_t lowest = is_signed ? -128 : 0;
  if (zero_point < lowest || zero_point > lowest + 255)
    fail(name, "'s zero point must be from ", lowest, " to ", lowest + 255, ", not ", zero_point);
}

inline void check_requantization(const Requantization& epilogue, const Sizes& sizes, bool is_signed) {
  check_zero_point("C", epilogue.c_zero_point, is_signed);
  check_multipliers("column", epilogue.column_multipliers, sizes.n, sizes.batch);
  check_multipliers("row", epilogue.row_multipliers, sizes.m, sizes.batch);
  if (!epilogue.column_multipliers.empty() && !epilogue.row_multipliers.empty())
    fail("there are multipliers for both columns and rows");
}

}  // namespace graft::gemm::detail
