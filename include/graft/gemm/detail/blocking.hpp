#pragma once

// The division of a product into cache blocks.

#include <algorithm>
#include <graft/core/detail/system/processor.hpp>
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
    const auto bytes = static_cast<Index>(graft::detail::os::second_level_cache());
    return bytes > 0 ? std::clamp<Index>(bytes, 256 << 10, 2 << 20) : Index{512} << 10;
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

/// Whether B is too large to count on finding it in any cache.
template <class T>
bool is_b_distant(const Product<T>& product) {
  return product.sizes.k * product.sizes.n * Index{sizeof(T)} >= 4 << 20;
}

/// Whether packing B is much of the work and waits for memory. Short passes then read longer runs of its
/// rows.
template <class T>
bool waits_for_b(const Product<T>& product) {
  constexpr Index few_rows = 64;
  return product.sizes.m <= few_rows && is_b_distant(product) && product.family != Family::native &&
         product.b.is_matrix() && product.b.matrix.column_stride == 1;
}

/// Whether the first strip of each block packs B as it multiplies, which hides the wait for B. That goes down
/// B's columns, so a distant B needs short passes.
template <class T>
bool packs_b_in_kernel(const Product<T>& product) {
  if constexpr (std::is_same_v<T, float>) {
    return product.kernel.packing && product.b.is_matrix() && product.b.matrix.column_stride == 1 &&
           product.result.c.column_stride == 1 && (!is_b_distant(product) || waits_for_b(product));
  }
  return false;
}

/// The most steps of f32 in a pass, unless one operand is not used twice. Smaller elements get as many bytes.
inline constexpr Index usual_depth = 1024;

template <class T>
Index most_steps(const Product<T>& product) {
  const Sizes& sizes = product.sizes;
  if (streams_rows_of_b(product)) {
    constexpr Index far_beyond_caches = 8 << 20;
    return sizes.k * sizes.n * Index{sizeof(T)} > far_beyond_caches ? 8 : 16;
  }
  if (waits_for_b(product)) return 128;
  // Long runs are best through an operand that is read only once.
  const bool streams_b = product.b.is_packed() && sizes.m <= product.kernel.tile.rows;
  const bool streams_a = sizeof(T) > 1 && sizes.n <= product.format().lanes;
  if (streams_a || streams_b) return 4 * usual_depth;
  return product.format().stack > 1 ? usual_depth
                                    : usual_depth * sum_size / packed_a_size<T>(product.format());
}

/// How much of k one pass sums. It depends on the whole product alone, so that threads do not change
/// rounding.
template <class T>
Index depth_block(const Product<T>& product) {
  const Format& format = product.format();
  const Index steps = align_up(std::max<Index>(product.sizes.k, 1), format.group);
  return even_piece(steps, std::min(most_steps(product), format.longest_sum), format.depth_unit);
}

/// Whether the call packs A. Besides where its family does, that is where no kernel can read it, and where a
/// last partial group would otherwise cost a pass of its own.
template <class T>
bool packs_a(const Product<T>& product) {
  const Format& format = product.format();
  if (product.a.is_packed()) return false;
  return product.family == Family::reshaped || !has_contiguous_rows(product.a.matrix) ||
         (!format.converts_a_in_kernel && (format.stack > 1 || product.a.recoding.flip != 0)) ||
         (product.family != Family::native && !is_multiple(product.sizes.k, format.group));
}

/// Whether the kernels fetch the next block of weights while they work on one.
template <class T>
inline constexpr bool fetches_weights = std::is_same_v<T, float> || std::is_same_v<T, BFloat16>;

/// The sizes of the blocks that one task works through.
struct Blocking {
  Index depth = 0;
  Index rows = 0;
  /// The columns whose sums are under way at once.
  Index open_columns = 0;
  /// The columns in a cached block of B.
  Index columns = 0;
  /// A kernel would read past the end of an operand in place, so a last partial group is packed apart.
  bool has_ragged_pass = false;

  template <class T>
  Blocking(const Product<T>& product, const Part& part, bool is_a_packed_here)
      : depth(depth_block(product)), rows(part.rows.size()), open_columns(part.columns.size()) {
    const Tile tile = product.kernel.tile;
    has_ragged_pass =
        !is_multiple(product.sizes.k, product.format().group) && product.family == Family::native;
    // These bound the buffers. B is packed again for each block of rows, and A for each set of open columns.
    constexpr Index most_rows = 1024, most_open_sums = 1 << 20;
    if (!std::is_same_v<T, float> || is_a_packed_here) rows = even_piece(rows, most_rows, tile.rows);
    if (!std::is_same_v<T, float>)
      open_columns = even_piece(open_columns, most_open_sums / std::max<Index>(rows, 64), tile.columns);

    // A and C pass through as well. Against few rows, a small block of weights leaves room to fetch the next.
    const bool fetches_ahead = fetches_weights<T> && product.b.is_packed() && rows <= 256 && rows > tile.rows;
    const Index cached_size = second_level_cache() / (fetches_ahead ? 8 : 2);
    const Index column_size = depth * packed_b_size<T>(product.format());
    columns = open_columns;
    if (columns * column_size > cached_size) {
      const Index tiles = std::max<Index>(1, cached_size / column_size / tile.columns);
      columns = even_piece(columns, tiles * tile.columns, tile.columns);
    }
  }
};

}  // namespace graft::gemm::detail
