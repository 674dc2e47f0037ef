#pragma once

#include <graft/runtime/detail/routines/patches.hpp>

namespace graft::detail::fast {

/// How the pixels and filters of a Linear are shared among tasks, and cut into blocks that stay in a cache.
struct ProductBlocks {
  Index pixels, filters;
  bool by_columns = false, has_small_weights = false;
  Index tasks = 1, rows = 0, columns = filters;

  /// Small weights stay in the cache while small blocks go by. Large ones are read once for each block.
  ProductBlocks(const WeightLayout& layout, const Geometry& geometry, const Machine& machine,
                Index element_size)
      : pixels(geometry.pixels), filters(layout.filters) {
    // A product of few rows waits for its weights.
    const double cycles = times(std::max<Index>(pixels, 6), layout.all_filters(), layout.depth() + 8) / 16;
    by_columns = layout.groups == 1 && filters > pixels * (geometry.is_pointwise() ? 1 : 2) &&
                 filters >= 4 * widest_vector;
    tasks = machine.tasks_for(cycles, by_columns ? filters / widest_vector : pixels);

    constexpr Index row_unit = 12, column_unit = 64;
    const Index nearest = 16384 / element_size,
                cached = gemm::detail::second_level_cache() / 2 / element_size;
    const Index row_size = layout.groups * layout.depth();
    const Index own_columns = by_columns ? divide_up(filters, tasks) : layout.all_filters();
    has_small_weights = own_columns * layout.depth() <= cached;
    const Index most_rows = has_small_weights ? std::max(nearest / (row_size + own_columns), row_unit)
                                              : std::clamp<Index>(2 * cached / row_size, 96, 256);
    rows = even_piece(by_columns ? pixels : divide_up(pixels, tasks), most_rows, row_unit);
    if (!has_small_weights && layout.groups == 1)
      columns = std::max(cached / 2 / layout.depth() / column_unit, Index{1}) * column_unit;
  }

  /// Calls `work(pixels, filters, task)` on `height` pixels at a time, and all of a task's filters.
  template <class Work>
  void run(const Frame& frame, Index height, const Work& work) const {
    const auto run_share = [&](Range share, Index task) {
      const Range own = by_columns ? Range{0, pixels} : share;
      for (Index row = own.begin; row < own.end; row += height)
        work(own.piece(row, height), by_columns ? share : Range{0, filters}, task);
    };
    frame.split(by_columns ? filters : pixels, tasks, run_share, by_columns ? widest_vector : 1);
  }
};

}  // namespace graft::detail::fast
