#pragma once

// The division of a product into cache blocks.

#include <unistd.h>

#include <algorithm>
#include <graft/gemm/detail/product.hpp>

namespace graft::gemm::detail {

/// The length of the fewest equal pieces, each a multiple of `unit` and about `limit` at most, that cover
/// `size`.
inline Index even_piece(Index size, Index limit, Index unit) {
  return size <= limit ? size : round_up(divide_up(size, divide_up(size, limit)), unit);
}

/// The size of the second-level cache in bytes, or a usual size where the system does not say.
inline Index second_level_cache() {
  static const Index size = [] {
#if defined(_SC_LEVEL2_CACHE_SIZE)
    if (const Index bytes = ::sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
      return std::clamp<Index>(bytes, 256 << 10, 2 << 20);
#endif
    return Index{512} << 10;
  }();
  return size;
}

/// Whether B is read in place and too large for the second-level cache. It then comes in fastest a few rows
/// at a time, from end to end.
template <class T>
bool streams_rows_of_b(const Product<T>& product) {
  constexpr Index wide = 512;
  const Index row_size = product.sizes.n * Index{sizeof(T)};
  return product.family == Family::native && row_size >= wide &&
         product.sizes.k * row_size > second_level_cache() / 2;
}

/// The most steps that one pass of a product of bytes sums, unless B is packed ahead.
inline constexpr Index longest_byte_pass = 2048;

/// How much of k one pass sums. It depends on the whole product alone, so that threads do not change
/// rounding.
template <class T>
Index depth_block(const Product<T>& product) {
  const Sizes& sizes = product.sizes;
  const Format& format = product.format();
  constexpr Index beyond_caches = 8 << 20;
  Index limit = 512 * (sizeof(T) == 1 ? 2 : 1);
  if (streams_rows_of_b(product)) {
    limit = std::max<Index>(
        sizes.k * sizes.n * Index{sizeof(T)} > beyond_caches && sizes.m <= product.kernel.tile.rows ? 8 : 16,
        2 * format.group);
  } else if (product.b.is_packed() ? sizes.m <= product.kernel.tile.rows
                                   : sizeof(T) > 1 && sizes.n <= format.lanes) {
    limit = format.longest_sum;  // one operand is not used twice, so long runs through it are best
  }
  static_assert(longest_byte_pass >= 1024);
  return std::max(format.group,
                  even_piece(round_up(sizes.k, format.group), std::min(limit, format.longest_sum),
                             std::max<Index>(4, format.group)));
}

/// The sizes of the blocks that one task works through.
struct Blocking {
  Index depth = 0;
  Index rows = 0;
  /// The columns whose sums are under way at once, and those of a cached block of B.
  Index open_columns = 0;
  Index columns = 0;

  template <class T>
  Blocking(const Product<T>& product, const Part& part, bool packs_a) : depth(depth_block(product)) {
    const Tile tile = product.kernel.tile;
    const Index cached_size = second_level_cache() * 6 / 16;
    // A strip of A is used for a whole block of B while it is in the first-level cache.
    const Index step_size = depth * packed_b_size<T>(product.format());
    const Index most_columns =
        part.columns.size() * step_size <= cached_size
            ? part.columns.size()
            : std::max(cached_size / step_size / tile.columns, Index{1}) * tile.columns;
    // B is packed again for each block of rows, and A for each set of open columns.
    constexpr Index most_packed_rows = 2048, most_open_rows = 1024, most_open_sums = 1 << 20;
    if (std::is_same_v<T, float>) {
      rows = packs_a ? even_piece(part.rows.size(), most_packed_rows, tile.rows) : part.rows.size();
      open_columns = part.columns.size();
    } else {
      rows = even_piece(part.rows.size(), most_open_rows, tile.rows);
      open_columns =
          even_piece(part.columns.size(), most_open_sums / std::max<Index>(rows, 64), tile.columns);
    }
    columns = even_piece(open_columns, most_columns, tile.columns);
  }
};

}  // namespace graft::gemm::detail
