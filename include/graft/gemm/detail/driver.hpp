#pragma once

// The loops around the micro-kernel. A block of B stays in the second-level cache while strips of a few rows
// of A sweep across it. So C is walked along its rows, and A need not be packed to be read well.

#include <algorithm>
#include <graft/gemm/detail/blocking.hpp>
#include <graft/gemm/detail/buffer.hpp>
#include <graft/gemm/detail/float_output.hpp>
#include <graft/gemm/detail/prefetcher.hpp>
#include <graft/gemm/detail/quantized_output.hpp>

namespace graft::gemm::detail {

template <class T>
class Driver {
 public:
  Driver(const Product<T>& product, const Part& part)
      : product_(product),
        format_(product.format()),
        tile_(product.kernel.tile),
        part_(part),
        packs_a_(!product.a.is_packed() &&
                 (product.family == Family::reshaped || !has_contiguous_rows(product.a.matrix))),
        packs_b_(!product.b.is_packed() && product.family != Family::native),
        blocking_(product, part, packs_a_),
        a_line_size_(a_line_size<T>(format_, blocking_.depth)),
        b_line_size_(b_line_size<T>(format_, blocking_.depth)),
        output_(product, blocking_) {
    const bool has_ragged_pass = product.sizes.k % format_.group != 0;
    const Index a_size =
        packs_a_ || has_ragged_pass ? round_up(blocking_.rows, format_.stack) * a_line_size_ : 0;
    const Index b_size =
        round_up(packs_b_ || has_ragged_pass ? blocking_.columns : 1, tile_.columns) * b_line_size_;
    const Index dots_size = has_dots ? format_.lanes / 2 * blocking_.depth * sum_size : 0;
    b_scratch_ = thread_scratch<Scratch::operands>(b_size + a_size + dots_size);
    a_scratch_ = b_scratch_ + b_size;
    dots_scratch_ = reinterpret_cast<float*>(a_scratch_ + a_size);
    job_.a_flip = product.a.flip;
    job_.b_flip = product.b.flip;
  }

  void run() {
    for (item_ = part_.items.begin; item_ < part_.items.end; ++item_) {
      for (Index row = part_.rows.begin; row < part_.rows.end; row += blocking_.rows) {
        rows_ = part_.rows.piece(row, blocking_.rows);
        for (Index column = part_.columns.begin; column < part_.columns.end; column += blocking_.open_columns)
          run_passes(part_.columns.piece(column, blocking_.open_columns));
      }
    }
  }

 private:
  static constexpr bool has_dots = std::is_same_v<T, float>;
  static constexpr Index element_size = sizeof(T);

  /// Even with k of zero there is one pass, for the epilogue.
  void run_passes(Range columns) {
    output_.open(item_, rows_, columns);
    const Index k = product_.sizes.k;
    const bool reads_in_place =
        (!packs_a_ && !product_.a.is_packed()) || (!packs_b_ && !product_.b.is_packed());
    // A kernel would read past the end of an operand in place, so a last partial group is packed.
    const Index direct = reads_in_place && format_.group > 1 ? k - k % format_.group : k;
    for (Index step = 0; step < direct || (step == 0 && k == 0); step += blocking_.depth)
      run_pass(Range{0, direct}.piece(step, blocking_.depth), columns, false);
    if (direct < k) run_pass({direct, k}, columns, true);
  }

  void run_pass(Range steps, Range columns, bool is_ragged) {
    steps_ = steps;
    job_.groups = format_.group == 1 ? steps.size() : divide_up(steps.size(), format_.group);
    output_.start_pass(steps, job_);
    locate_a(packs_a_ || is_ragged);
    const Range tiled = set_dots_aside(columns);
    Index column = tiled.begin;
    do {
      Range block = tiled.piece(column, blocking_.columns);
      bool packs = packs_b_ || is_ragged;
      if (!packs && !product_.b.is_packed() && (block.size() & (format_.lanes - 1)) != 0) {
        // A kernel would read past the end of B's rows, so the last tile gets a block of its own, padded.
        packs = block.size() < tile_.columns;
        if (!packs) block.end -= block.size() % tile_.columns;
      }
      run_block(block, packs, tiled);
      a_is_pending_ = false;
      column = block.end;
    } while (column < tiled.end);
  }

  /// Returns the columns that are left for tiles.
  Range set_dots_aside(Range columns) {
    if constexpr (has_dots) {
      const Range dots = output_.dot_columns();
      runs_dots_ = dots.size() > 0 && columns.end == dots.end;
      if (!runs_dots_) return columns;
      const Input<T>& b = product_.b;
      if (b.is_packed()) {
        const Source<T> panel{reinterpret_cast<const Unaligned<T>*>(packed_b_at(dots.begin, steps_.begin)),
                              dots.size(), steps_.size(), 1, format_.lanes};
        copy_to_rows(panel, dots_scratch_, steps_.size());
      } else if (steps_.size() > 0) {
        copy_to_rows(block_of_b(dots).transposed(), dots_scratch_, steps_.size());
      }
      columns.end = dots.begin;
    }
    return columns;
  }

  /// If A is to be packed, that happens strip by strip during the first block.
  void locate_a(bool packs) {
    const Input<T>& a = product_.a;
    a_is_pending_ = packs && !a.is_packed() && steps_.size() > 0;
    a_is_packed_ = packs || a.is_packed() || steps_.size() == 0;
    if (a.is_packed()) {
      job_.a_row_stride = a.panels.line_size;
      a_ = a.packed_item(item_) + rows_.begin * a.panels.line_size +
           steps_.begin * format_.stack * packed_a_size<T>(format_);
    } else if (a_is_packed_) {
      job_.a_row_stride = a_is_pending_ ? a_line_size_ : 0;
      a_ = a_scratch_;
    } else {
      job_.a_row_stride = a.matrix.row_stride * element_size;
      a_ = a.matrix(rows_.begin, steps_.begin, item_).bytes;
    }
  }

  Source<T> block_of_b(Range columns) const {
    return part_of(product_.b.matrix, item_, steps_.begin, steps_.size(), columns.begin, columns.size());
  }

  Bytes packed_b_at(Index column, Index step) const {
    const Input<T>& b = product_.b;
    return b.packed_item(item_) + column * b.panels.line_size +
           step * format_.lanes * packed_b_size<T>(format_);
  }

  /// Sets the job's strides for B, and returns where the block starts.
  Bytes locate_b(Range columns, bool packs) {
    const Input<T>& b = product_.b;
    const Index vector_size = format_.lanes * format_.group * packed_b_size<T>(format_);
    const auto set_strides = [&](Index column, Index vector, Index group) {
      job_.b_tile_stride = tile_.columns * column;
      job_.b_vector_stride = vector;
      job_.b_group_stride = group;
    };
    if (steps_.size() == 0 || columns.size() == 0) {
      set_strides(0, 0, 0);
      return b_scratch_;
    }
    if (b.is_packed()) {
      set_strides(b.panels.line_size, format_.lanes * b.panels.line_size, vector_size);
      return packed_b_at(columns.begin, steps_.begin);
    }
    if (packs) {
      set_strides(b_line_size_, vector_size, product_.kernel.vectors * vector_size);
      product_.routines().pack_b(
          {block_of_b(columns), b_scratch_, b_line_size_, product_.kernel.vectors, b.flip});
      return b_scratch_;
    }
    set_strides(element_size, format_.lanes * element_size,
                format_.group * b.matrix.row_stride * element_size);
    return b.matrix(steps_.begin, columns.begin, item_).bytes;
  }

  void run_block(Range columns, bool packs_b, Range pass_columns) {
    const Bytes b = locate_b(columns, packs_b);
    const bool b_is_packed = packs_b || product_.b.is_packed();
    if constexpr (std::is_same_v<T, Byte>) output_.start_block(columns, b, b_is_packed, job_);
    const TileFunctions functions = product_.kernel.functions[a_is_packed_][b_is_packed];
    const bool is_only_block = columns.size() == pass_columns.size();
    Prefetcher next_b = prefetcher_of_next_b(columns, pass_columns);
    for (Index row = rows_.begin; row < rows_.end;) {
      const Range rows{row, row + next_height(rows_.end - row)};
      // Strips that are not needed again share one place, which stays in the cache.
      const Index offset = a_is_pending_ && is_only_block ? 0 : (row - rows_.begin) * job_.a_row_stride;
      if (a_is_pending_) pack_strip(rows, a_scratch_ + offset);
      job_.a = a_ + offset;
      if (columns.size() > 0)
        run_strip({rows, columns, functions + (rows.size() - 1) * product_.kernel.vectors, b}, next_b);
      if constexpr (has_dots) {
        if (runs_dots_ && columns.end == pass_columns.end) output_.run_dots(rows, dots_scratch_, job_);
      }
      row = rows.end;
    }
  }

  void pack_strip(Range rows, std::byte* to) const {
    const Input<T>& a = product_.a;
    product_.routines().pack_a(
        {part_of(a.matrix, item_, rows.begin, rows.size(), steps_.begin, steps_.size()), to, a_line_size_, 1,
         a.flip});
  }

  /// Seven rows go as four and three, since one row alone has too few sums to keep busy.
  Index next_height(Index rows_left) const {
    if (rows_left <= tile_.rows) return rows_left;
    return rows_left < 2 * tile_.rows ? round_up((rows_left + 1) / 2, format_.stack) : tile_.rows;
  }

  /// Tiles that take long enough to hide a fetch go one by one, with prefetching between them.
  void run_strip(const Strip& strip, Prefetcher& next_b) {
    Prefetcher next_a = prefetcher_of_next_a(strip);
    if (!next_a.is_busy() && !next_b.is_busy()) return output_.run(strip, job_);
    Strip tile = strip;
    for (Index column = strip.columns.begin; column < strip.columns.end; column += tile_.columns) {
      next_a.take_turn();
      next_b.take_turn();
      tile.columns = strip.columns.piece(column, tile_.columns);
      output_.run(tile, job_);
      tile.b += job_.b_tile_stride;
    }
  }

  bool is_worth_prefetching(Index operand_size) const {
    return job_.groups >= 128 && operand_size * element_size > second_level_cache() / 2;
  }

  Prefetcher prefetcher_of_next_a(const Strip& strip) const {
    if (!0 || !is_worth_prefetching(rows_.size() * product_.sizes.k) || strip.rows.end == rows_.end)
      return {};
    const Index rows = rows_.piece(strip.rows.end, tile_.rows).size();
    const Index turns = divide_up(strip.columns.size(), tile_.columns);
    const Source<T>& a = product_.a.matrix;
    if (a_is_pending_) {
      if (a.column_stride != 1) return {};
      return {a(strip.rows.end, steps_.begin, item_).bytes, rows, steps_.size() * element_size,
              a.row_stride * element_size, turns};
    }
    if (rows_.size() * steps_.size() * element_size <= second_level_cache() / 4 && 1) return {};
    const Index size = steps_.size() * (a_is_packed_ ? packed_a_size<T>(format_) : element_size);
    return {job_.a + strip.rows.size() * job_.a_row_stride, rows, size, job_.a_row_stride, turns};
  }

  Prefetcher prefetcher_of_next_b(Range columns, Range pass_columns) const {
    const Input<T>& b = product_.b;
    if (!0 || !is_worth_prefetching(product_.sizes.k * product_.sizes.n) || rows_.size() <= tile_.rows ||
        columns.size() == 0)
      return {};
    const bool ends_pass = columns.end == pass_columns.end;
    const Range next = pass_columns.piece(ends_pass ? pass_columns.begin : columns.end, blocking_.columns);
    const Range steps = ends_pass ? Range{0, product_.sizes.k}.piece(steps_.end, blocking_.depth) : steps_;
    if (steps.size() == 0 || (!b.is_packed() && b.matrix.column_stride != 1)) return {};
    const Index turns =
        std::min<Index>(1000, divide_up(rows_.size(), tile_.rows)) * divide_up(columns.size(), tile_.columns);
    if (b.is_packed())
      return {packed_b_at(next.begin, steps.begin), divide_up(next.size(), format_.lanes),
              steps.size() * format_.lanes * packed_b_size<T>(format_), format_.lanes * b.panels.line_size,
              turns};
    return {b.matrix(steps.begin, next.begin, item_).bytes, steps.size(), next.size() * element_size,
            b.matrix.row_stride * element_size, turns};
  }

  const Product<T>& product_;
  const Format& format_;
  const Tile tile_;
  const Part part_;
  const bool packs_a_;
  const bool packs_b_;
  const Blocking blocking_;
  const Index a_line_size_;
  const Index b_line_size_;
  Output<T> output_;
  std::byte* a_scratch_ = nullptr;
  std::byte* b_scratch_ = nullptr;
  float* dots_scratch_ = nullptr;

  // The pass that is under way.
  Index item_ = 0;
  Range rows_;
  Range steps_;
  Bytes a_ = nullptr;
  bool a_is_packed_ = false;
  bool a_is_pending_ = false;
  bool runs_dots_ = false;
  TileJob job_;
};

/// `part` must not be empty.
template <class T>
void multiply_part(const Product<T>& product, const Part& part) {
  Driver<T>(product, part).run();
}

#if defined(GRAFT_GEMM_EXTERN_KERNELS)
extern template void multiply_part<float>(const Product<float>&, const Part&);
#endif
#if defined(GRAFT_GEMM_EXTERN_F16_KERNELS)
extern template void multiply_part<Half>(const Product<Half>&, const Part&);
#endif
#if defined(GRAFT_GEMM_EXTERN_QASYMM8_KERNELS)
extern template void multiply_part<Byte>(const Product<Byte>&, const Part&);
#endif

}  // namespace graft::gemm::detail
