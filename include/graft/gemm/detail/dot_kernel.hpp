#pragma once

#include <algorithm>
#include <graft/gemm/detail/traits.hpp>

namespace graft::gemm::detail {

/// The most rows of one DotJob.
inline constexpr int dot_rows = 6;

/// The f32 products of a few rows of A with one contiguous column.
struct DotJob {
  Index rows = 0;
  Index depth = 0;
  Bytes a = nullptr;
  Index a_row_stride = 0;
  const float* column = nullptr;
  /// Has room for `dot_rows`.
  float* sums = nullptr;
};

/// For columns too few to fill a vector. Its vectors run along k instead.
template <class Isa>
struct DotKernel {
  [[gnu::always_inline]] static void compute(const DotJob& job) {
    constexpr Index lanes = Isa::lanes;
    const float* rows[dot_rows];
    typename Isa::Vector sums[dot_rows];
    GRAFT_UNROLLED for (Index row = 0; row < dot_rows; ++row) {
      rows[row] = reinterpret_cast<const float*>(job.a + std::min(row, job.rows - 1) * job.a_row_stride);
      Isa::clear(sums[row]);
    }
    Index step = 0;
    for (; step + lanes <= job.depth; step += lanes) {
      typename Isa::Vector column;
      Isa::load(column, job.column + step);
      GRAFT_UNROLLED for (int row = 0; row < dot_rows; ++row) {
        typename Isa::Vector values;
        Isa::load(values, rows[row] + step);
        Isa::multiply_add(sums[row], values, column);
      }
    }
    GRAFT_UNROLLED for (int row = 0; row < dot_rows; ++row) {
      float sum = Isa::total(sums[row]);
      for (Index rest = step; rest < job.depth; ++rest) sum += rows[row][rest] * job.column[rest];
      job.sums[row] = sum;
    }
  }
};

}  // namespace graft::gemm::detail
