#pragma once

// What a micro-kernel of your own declares, and is given.

#include <cstdint>
#include <graft/gemm/matrix.hpp>
#include <type_traits>

namespace graft::gemm {

/// For `Layout::lanes`: the kernel's `static Index lanes()` says 4, 8 or 16.
inline constexpr Index at_run_time = 0;

/// How a micro-kernel wants its operands laid out. It gains only trailing fields with defaults.
struct Layout {
  /// The columns in a vector: 4, 8, 16 or `at_run_time`.
  Index lanes = 4;
  /// The steps of k that lie side by side in each column, for an instruction that sums them: 1, 2, 4 or 8.
  /// For f32 it is 1.
  Index group = 1;
  /// For outer products: A comes in stacks of `lanes` rows, which take turns a group at a time.
  bool stacks_rows = false;
  /// For bytes. B is always signed.
  bool signed_a = false;
  /// Long sums are cut at multiples of this many steps: 8, 16, 32 or 64.
  Index depth_unit = 8;
};

/// A tile in rows, or stacks of them, by vectors. It may have at most 32 rows and 1024 sums.
struct Registers {
  int rows = 1;
  int vectors = 1;
};

/// One tile's work: `sums = a * b`, or `sums += a * b`. It covers whole groups and whole vectors, which the
/// library pads. Strides are in elements, and no pointer need be aligned beyond its type.
template <class T>
struct Block {
  using Weight = std::conditional_t<std::is_integral_v<T>, std::int8_t, T>;
  using Sum = std::conditional_t<std::is_integral_v<T>, std::int32_t, float>;

  /// The rows of `sums`. Only the last stack can have fewer than `lanes`.
  Index rows = 0;
  /// It may be 0.
  Index groups = 0;
  /// A row starts at `a + row * a_row_stride`, and so does a stack with its first row.
  const T* a = nullptr;
  Index a_row_stride = 0;
  /// A group of a vector is `lanes * group` elements, column after column.
  const Weight* b = nullptr;
  Index b_vector_stride = 0;
  Index b_group_stride = 0;
  Sum* sums = nullptr;
  Index sums_row_stride = 0;
  bool adds = false;
};

}  // namespace graft::gemm
