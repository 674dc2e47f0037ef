#pragma once

// One call's work, and its division into cache blocks and into tasks.

#include <unistd.h>

#include <algorithm>
#include <graft/gemm/detail/kernel.hpp>
#include <graft/gemm/epilogue.hpp>
#include <graft/gemm/matrix.hpp>

namespace graft::gemm::detail {

/// An operand as lines: A, or the transpose of B. A shared one has a batch stride of zero.
template <class T>
struct Input {
  Matrix<const T> lines{};
  /// Set if `lines.data` is panels packed ahead, in which each line takes up this many elements.
  Index packed_line_size = 0;

  bool is_packed() const { return packed_line_size != 0; }
};

template <class T>
struct Product {
  Sizes sizes;
  Input<T> a;
  Input<T> b;
  Matrix<T> c;
  const Epilogue<T>& epilogue;
  Family family;
  const Kernel<T>& kernel;
};

struct Range {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
  /// At most `length` of this range, from `start` on.
  Range piece(Index start, Index length) const { return {start, std::min(start + length, end)}; }
};

/// The part of C that one task computes. It starts on a tile's corner.
struct Part {
  Range items;
  Range rows;
  Range columns;
};

/// The length of the fewest equal pieces, each a multiple of `unit` and about `limit` at most, that cover
/// `size`.
inline Index even_piece(Index size, Index limit, Index unit) {
  return size <= limit ? size : round_up(divide_up(size, divide_up(size, limit)), unit);
}

/// The size of the second-level cache in bytes, or a usual size where the system does not say.
inline Index second_level_cache() {
#if defined(_SC_LEVEL2_CACHE_SIZE)
  if (const Index bytes = ::sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0) return bytes;
#endif
  return 512 << 10;
}

/// The bytes of B to keep in that cache, which A and C pass through as well.
inline Index b_block_bytes() {
  static const Index bytes = std::clamp<Index>(second_level_cache() * 3 / 8, 96 << 10, 512 << 10);
  return bytes;
}

/// How much of k one pass sums. It depends on the whole product alone, so that threads do not change
/// rounding.
template <class T>
Index depth_block(const Product<T>& product) {
  const Sizes& sizes = product.sizes;
  // A large, wide B that is read in place streams best a few rows at a time: fewer if it comes from memory.
  constexpr Index wide = 128, beyond_second_level = 1 << 16, beyond_caches = 1 << 21;
  const Index b_size = sizes.k * sizes.n;
  if (product.family == Family::native && sizes.n >= wide && b_size > beyond_second_level)
    return even_piece(sizes.k, b_size > beyond_caches ? 8 : 16, 1);
  // With one row of tiles nothing of B is used twice, so long runs through its panels are best.
  constexpr Index long_run = 4096, cached_run = 512;
  const bool streams_b = product.b.is_packed() && sizes.m <= product.kernel.tile.rows;
  return even_piece(sizes.k, streams_b ? long_run : cached_run, 4);
}

/// A grid of parts over the batch, the rows and the columns.
class Partition {
 public:
  Partition(const Sizes& sizes, Tile tile, Index threads) : sizes_(sizes), tile_(tile) {
    // Waking a thread costs about as much as this many multiply-adds. A thin product is bound by its loads.
    constexpr double least_work = 1 << 18;
    const double work = static_cast<double>(sizes.batch) * static_cast<double>(std::max<Index>(sizes.m, 4)) *
                        static_cast<double>(sizes.n) * static_cast<double>(sizes.k);
    const auto tasks = static_cast<Index>(std::min(static_cast<double>(threads), work / least_work));
    for (Index items = std::min(tasks, sizes.batch); items >= 1; --items) {
      for (Index rows = 1; rows <= tasks / items; ++rows) consider({items, rows, tasks / items / rows});
    }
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
