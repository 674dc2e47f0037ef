#pragma once

// What a micro-kernel of your own declares, and is given.

#include <cstdint>
#include <graft/gemm/matrix.hpp>
#include <type_traits>

namespace graft::gemm {

/// A value for `Layout::lanes`, for vectors whose width depends on the processor. The kernel's
/// `static Index lanes()` then returns 4, 8 or 16.
inline constexpr Index at_run_time = 0;

/// How a micro-kernel wants its operands laid out. It gains only trailing fields with defaults.
struct Layout {
  /// The columns in a vector: 4, 8, 16 or `at_run_time`.
  Index lanes = 4;
  /// The steps of k that lie side by side in each column, for an instruction that sums them: 1, 2, 4 or 8.
  /// For f32 it is 1.
  Index group = 1;
  /// For outer-product instructions. A is then packed in stacks of `lanes` rows, which take turns a group at
  /// a time, and `tiles` and `Rows` count stacks instead of rows.
  bool stacks_rows = false;
  /// For bytes: whether the kernel reads A as signed. B is always signed. graft accounts for operands of the
  /// other sign, and for zero points.
  bool signed_a = false;
  /// Long sums are cut at multiples of this many steps: 8, 16, 32 or 64.
  Index depth_unit = 8;
};

/// The size of a tile: rows, or stacks of rows, by vectors. It may have at most 32 rows and 1024 sums.
struct Registers {
  int rows = 1;
  int vectors = 1;
};

/// One tile's work for a micro-kernel: `sums = a * b`, or `sums += a * b`. It covers whole groups and whole
/// vectors, which graft pads with zeros. Strides are in elements, and pointers are aligned only for their
/// type.
///
/// With `s` rows in a stack (1 without `Layout::stacks_rows`) and `g` steps in a group, the elements lie at:
///
///     a[r / s * s * a_row_stride + k / g * s * g + r % s * g + k % g]  // row r, step k
///     b[v * b_vector_stride + k / g * b_group_stride + l * g + k % g]  // step k, lane l of vector v
///     sums[r * sums_row_stride + c]                                    // row r below `rows`, column c
template <class T>
struct Block {
  using Weight = std::conditional_t<std::is_integral_v<T>, std::int8_t, T>;
  using Sum = std::conditional_t<std::is_integral_v<T>, std::int32_t, float>;

  /// The rows of `sums`. Only the last stack can have fewer than `lanes`.
  Index rows = 0;
  /// How many groups of steps to sum. It may be 0.
  Index groups = 0;
  /// A row starts at `a + row * a_row_stride`, and so does a stack with its first row.
  const T* a = nullptr;
  Index a_row_stride = 0;
  /// A group of a vector is `lanes * group` elements, column after column.
  const Weight* b = nullptr;
  /// The distance in `b` from one vector of columns to the next.
  Index b_vector_stride = 0;
  /// The distance in `b` from one group of steps to the next.
  Index b_group_stride = 0;
  /// The tile's sums, row by row.
  Sum* sums = nullptr;
  Index sums_row_stride = 0;
  /// Whether to add to `sums`, and not overwrite them.
  bool adds = false;
};

}  // namespace graft::gemm
