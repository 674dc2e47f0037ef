#pragma once

// What the kernels that read small weights directly have in common.

#include <algorithm>
#include <graft/gemm/detail/weights/unpacking.hpp>

namespace graft::gemm::detail {

/// What is known of one block of a row of A.
struct BlockOfA {
  /// The sum of its elements, for the weights' zero points.
  float sum;
  /// If they are quantised: their scale, and what takes the middle of the weights' range off their products.
  float scale;
  std::int32_t start;
};

/// Copies one row of A to where the kernels read it, padded with zeros.
struct RowJob {
  const float* from;
  Index stride;
  Index depth;
  Index block;
  std::byte* to;
  BlockOfA* blocks;
};

/// A few rows of A times a few panels, over all of k.
struct WeightJob {
  Index steps;
  WeightCoding coding;
  Bytes a;
  Index a_row_stride;
  const BlockOfA* blocks;
  Index blocks_in_row;
  Bytes b;
  Index panel_size;
  Index columns;
  /// Its rows are `widest_weight_tile` apart.
  float* sums;
};

inline constexpr Index widest_weight_tile = 64;

/// The panels under a tile of `Vectors`, which are read in step. Past the job's last it reads that again.
template <Index Lanes, int Vectors>
class PanelReader {
 public:
  [[gnu::always_inline]] PanelReader(const WeightJob& job, Index column)
      : tile_size_(count * job.panel_size), has_zero_points_(job.coding.has_zero_points) {
    GRAFT_UNROLLED for (Index i = 0; i < count; ++i) starts_[i] =
        job.b + std::min(column / panel_columns + i, (job.columns - 1) / panel_columns) * job.panel_size;
  }

  static constexpr Index lane(int vector) { return vector * Lanes % panel_columns; }
  [[gnu::always_inline]] Bytes unit(int vector) const { return start(vector) + next_; }
  [[gnu::always_inline]] Bytes scales(int vector) const { return start(vector) + scales_ + 4 * lane(vector); }
  [[gnu::always_inline]] Bytes zero_points(int vector) const { return start(vector) + zero_points_; }

  [[gnu::always_inline]] void start_block(Index block) {
    if (has_zero_points_ && block % 4 == 0) zero_points_ = skip();
    scales_ = skip();
  }

  /// Goes on to the next unit, and gives the place of this one. Panels are too short to fetch ahead within
  /// them, so it fetches the same unit of the next tile.
  [[gnu::always_inline]] Index skip() {
    GRAFT_UNROLLED for (Index i = 0; i < count; ++i)
        __builtin_prefetch(starts_[i] + next_ + tile_size_, 0, 2);
    return (next_ += unit_size) - unit_size;
  }

 private:
  static constexpr Index count = Lanes * Vectors / panel_columns;

  [[gnu::always_inline]] Bytes start(int vector) const { return starts_[vector * Lanes / panel_columns]; }

  Bytes starts_[count];
  Index next_ = 0, scales_ = 0, zero_points_ = 0;
  Index tile_size_;
  bool has_zero_points_;
};

/// Adds a block's share to a vector of totals: `sums` times `scale`.
template <class Isa>
[[gnu::always_inline]] inline void add_scaled(float* totals, const typename Isa::Vector& sums,
                                              const typename Isa::Vector& scale) {
  typename Isa::Vector total;
  Isa::load(total, totals);
  Isa::multiply_add(total, sums, scale);
  Isa::store(totals, total);
}

}  // namespace graft::gemm::detail
