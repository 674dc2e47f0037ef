#pragma once

#include <algorithm>
#include <graft/gemm/detail/product.hpp>
#include <graft/gemm/threads.hpp>

namespace graft::gemm::detail {

/// A grid of parts over the batch, the rows and the columns.
class Partition {
 public:
  /// One part for each thread. Several let a fast core take over from a slow one, so there are more where the
  /// threads can share them out and that adds little packing.
  static Partition among(const Threads& threads, const Sizes& sizes, Tile tile) {
    constexpr double least_shared_work = 1 << 24;
    constexpr double most_overhead = 1.04;
    const Partition even(sizes, tile, threads.count);
    for (Index each = 4; threads.balances_load && each > 1; each /= 2) {
      if (work_of(sizes) < least_shared_work * static_cast<double>(each * threads.count)) continue;
      const Partition finer(sizes, tile, each * threads.count);
      const auto rounds = static_cast<double>(divide_up(finer.size(), Index{threads.count}));
      if (rounds * finer.cost(finer.grid_) <= most_overhead * even.cost(even.grid_)) return finer;
    }
    return even;
  }

  Index size() const { return grid_.items * grid_.rows * grid_.columns; }

  Part operator[](Index task) const {
    return {share(sizes_.batch, 1, task / grid_.columns / grid_.rows, grid_.items),
            share(sizes_.m, tile_.rows, task / grid_.columns % grid_.rows, grid_.rows),
            share(sizes_.n, tile_.columns, task % grid_.columns, grid_.columns)};
  }

 private:
  struct Grid {
    Index items = 1, rows = 1, columns = 1;
  };

  Partition(const Sizes& sizes, Tile tile, Index most_parts) : sizes_(sizes), tile_(tile) {
    // Waking a thread costs about as much as this many multiply-adds.
    constexpr double least_work = 1 << 18;
    const auto tasks =
        static_cast<Index>(std::min(static_cast<double>(most_parts), work_of(sizes) / least_work));
    for (Index items = std::min(tasks, sizes.batch); items >= 1; --items) {
      for (Index rows = 1; rows <= tasks / items; ++rows) consider({items, rows, tasks / items / rows});
    }
  }

  /// In multiply-adds. A thin product is bound by its loads.
  static double work_of(const Sizes& sizes) {
    return static_cast<double>(sizes.batch) * static_cast<double>(std::max<Index>(sizes.m, 4)) *
           static_cast<double>(std::max<Index>(sizes.n, 4)) * static_cast<double>(sizes.k);
  }

  static Range share(Index size, Index unit, Index index, Index count) {
    const Index units = divide_up(size, unit);
    return {units * index / count * unit, std::min(size, units * (index + 1) / count * unit)};
  }

  /// The time of the largest part, for each step of k: its sums, and the elements that it fetches or packs.
  double cost(const Grid& grid) const {
    constexpr double row_cost = 8, column_cost = 16;
    const auto largest = [](Index size, Index unit, Index count) {
      return static_cast<double>(std::min(size, divide_up(divide_up(size, unit), count) * unit));
    };
    const double rows = largest(sizes_.m, tile_.rows, grid.rows);
    const double columns = largest(sizes_.n, tile_.columns, grid.columns);
    return largest(sizes_.batch, 1, grid.items) * (rows * columns + row_cost * rows + column_cost * columns);
  }

  void consider(Grid grid) {
    grid.rows = std::min(grid.rows, divide_up(sizes_.m, tile_.rows));
    grid.columns = std::min(grid.columns, divide_up(sizes_.n, tile_.columns));
    if (cost(grid) < cost(grid_)) grid_ = grid;
  }

  Sizes sizes_;
  Tile tile_;
  Grid grid_;
};

}  // namespace graft::gemm::detail
