#pragma once

// Small weights have one layout for every instruction set. A panel is 16 columns, and is read from front to
// back in units of a cache line. A unit has a word for each column, with as many steps as fit, the earliest
// lowest; only f16 has one row after the other, which converts more easily.
//
// Integers are unsigned. Before each block stands a unit of scales. Unless the zero points are all in the
// middle of the range, a unit stands before every four blocks, with their signed distances from there.

#include <graft/gemm/detail/product.hpp>

namespace graft::gemm::detail {

inline constexpr Index panel_columns = 16, unit_size = 64;
/// k is padded to a multiple of this, and each block is one.
inline constexpr Index least_block = 16, largest_block = 256;

constexpr bool has_scales(mlgo::DataType type) {
  return type == mlgo::DataType::f32_q8 || type == mlgo::DataType::f32_q4;
}

constexpr Index steps_in_unit(mlgo::DataType type) {
  return type == mlgo::DataType::f32_q4 ? 8 : type == mlgo::DataType::f32_q8 ? 4 : 2;
}

/// From a panel's start to a block's scales, which its weights follow.
inline Index scales_offset(const WeightCoding& coding, Index unit_steps, Index block) {
  return (block * (1 + coding.block / unit_steps) + (coding.has_zero_points ? block / 4 + 1 : 0)) * unit_size;
}

/// The block's zero points are byte `block % 4` of each word there.
inline Index zero_points_offset(const WeightCoding& coding, Index unit_steps, Index block) {
  return scales_offset(coding, unit_steps, block & ~3) - unit_size;
}

}  // namespace graft::gemm::detail
