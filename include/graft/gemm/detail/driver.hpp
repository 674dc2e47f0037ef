#pragma once

// The loops around the micro-kernel. A block of B stays in the second-level cache while strips of a few rows
// of A sweep across it. So C is walked along its rows, and A need not be packed to be read well.

#include <algorithm>
#include <graft/gemm/detail/blocking.hpp>
#include <graft/gemm/detail/buffer.hpp>
#include <graft/gemm/detail/float_output.hpp>
#include <graft/gemm/detail/quantized_output.hpp>
#include <graft/gemm/detail/weights/routines.hpp>

namespace graft::gemm::detail {

template <class T>
class Driver {
 public:
  Driver(const Product<T>& product, const Part& part)
      : product_(product),
        format_(product.format()),
        tile_(product.kernel.tile),
        part_(part),
        packs_a_(packs_a(product)),
        packs_b_(!product.b.is_packed() && product.family != Family::native),
        blocking_(product, part, packs_a_),
        output_(product, blocking_) {
    const bool is_ragged = blocking_.has_ragged_pass || !is_multiple(part.columns.size(), format_.lanes);
    if (packs_a_ || packs_b_ || is_ragged) make_room();
    job_.a_recoding = product.a.recoding;
    job_.b_flip = product.b.recoding.flip;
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
  static constexpr bool is_f32 = std::is_same_v<T, float>;
  static constexpr Index element_size = sizeof(T);

  [[gnu::noinline]] void make_room() {
    const bool has_ragged_pass = blocking_.has_ragged_pass;
    a_line_size_ = a_line_size<T>(format_, blocking_.depth);
    b_line_size_ = b_line_size<T>(format_, blocking_.depth);
    const Index a_size =
        packs_a_ || has_ragged_pass ? align_up(blocking_.rows, format_.stack) * a_line_size_ : 0;
    const Index b_size =
        round_up(packs_b_ || has_ragged_pass ? blocking_.columns : 1, tile_.columns) * b_line_size_;
    const Index dots_size = is_f32 ? format_.lanes / 2 * blocking_.depth * sum_size : 0;
    b_scratch_ = thread_scratch<Scratch::operands>(b_size + a_size + dots_size, spare_);
    a_scratch_ = b_scratch_ + b_size;
    dots_scratch_ = reinterpret_cast<float*>(a_scratch_ + a_size);
  }

  /// Even with k of zero there is one pass, for the epilogue.
  void run_passes(Range columns) {
    output_.open(item_, rows_, columns);
    const Index k = product_.sizes.k;
    const Index direct = blocking_.has_ragged_pass ? k & -format_.group : k;
    Index step = 0;
    do {
      const bool is_ragged = step == direct && direct < k;
      const Range steps = Range{0, is_ragged ? k : direct}.piece(step, blocking_.depth);
      run_pass(steps, columns, is_ragged);
      step = steps.end;
    } while (step < k);
  }

  void run_pass(Range steps, Range columns, bool is_ragged) {
    steps_ = steps;
    job_.groups = units_in(steps.size(), format_.group);
    output_.start_pass(steps, job_);
    locate_a(packs_a_ || is_ragged);
    const Range tiled = set_dots_aside(columns);
    Index column = tiled.begin;
    do {
      Range block = tiled.piece(column, blocking_.columns);
      bool packs = packs_b_ || is_ragged;
      if (!packs && !product_.b.is_packed() && !is_multiple(block.size(), format_.lanes)) {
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
    if constexpr (is_f32) {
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

  void set_b_strides(Index column, Index vector, Index group) {
    job_.b_tile_stride = tile_.columns * column;
    job_.b_vector_stride = vector;
    job_.b_group_stride = group;
  }

  /// Sets the job's strides for B, and returns where the block starts.
  Bytes locate_b(Range columns, bool is_in_scratch) {
    const Input<T>& b = product_.b;
    const Index vector_size = format_.lanes * format_.group * packed_b_size<T>(format_);
    if (steps_.size() == 0 || columns.size() == 0) {
      set_b_strides(0, 0, 0);
      return b_scratch_;
    }
    if (b.is_packed()) {
      set_b_strides(b.panels.line_size, format_.lanes * b.panels.line_size, vector_size);
      return packed_b_at(columns.begin, steps_.begin);
    }
    if (is_in_scratch) {
      set_b_strides(b_line_size_, vector_size, product_.kernel.vectors * vector_size);
      return b_scratch_;
    }
    set_b_strides(element_size, format_.lanes * element_size,
                  format_.group * b.matrix.row_stride * element_size);
    return b.matrix(steps_.begin, columns.begin, item_).bytes;
  }

  /// Returns whether it left the packing to the first strip.
  bool pack_b(const Strip& block) {
    const Input<T>& b = product_.b;
    if (b.is_packed() || steps_.size() == 0 || block.columns.size() == 0) return false;
    const bool starts_with_whole_tiles = next_height(rows_.size()) == tile_.rows && block.widths.vectors == 0;
    if (starts_with_whole_tiles && packs_b_in_kernel(product_)) return true;
    if (const WeightRoutines* weights = b.small_weights()) {
      weights->expand(
          {b.packed_item(item_), b.panels, steps_, block.columns, b_scratch_, b_line_size_, tile_.columns});
      return false;
    }
    product_.routines().pack_b(
        {block_of_b(block.columns), b_scratch_, b_line_size_, product_.kernel.vectors, b.recoding});
    return false;
  }

  void run_block(Range columns, bool packs_b, Range pass_columns) {
    Strip strip{{}, columns, nullptr, nullptr, Widths(columns.size(), product_.kernel)};
    bool b_is_pending = packs_b && pack_b(strip);
    const BForm form = product_.b.is_packed() ? b_packed_ahead : packs_b ? b_packed : b_in_place;
    strip.b = locate_b(columns, packs_b);
    if constexpr (std::is_same_v<T, Byte>) output_.start_block(strip, form, job_);
    const TileFunctions functions = product_.kernel.functions[a_is_packed_][form];
    for (Index row = rows_.begin, count = 0; row < rows_.end; row = strip.rows.end, b_is_pending = false) {
      strip.rows = {row, row + next_height(rows_.end - row)};
      strip.functions = functions + (strip.rows.size() - 1) * product_.kernel.vectors;
      // Strips that are not needed again share one place, which stays in the cache.
      const bool shares_place = a_is_pending_ && columns.size() == pass_columns.size();
      const Index offset = shares_place ? 0 : (row - rows_.begin) * job_.a_row_stride;
      if (a_is_pending_) pack_strip(strip.rows, a_scratch_ + offset);
      job_.a = a_ + offset;
      job_.rows = strip.rows.size();
      job_.next_a = next_rows_of_a(strip.rows);
      if (fetches_weights<T> && form == b_packed_ahead) aim_at_next_block(columns, count++);
      if (columns.size() > 0 && !b_is_pending) output_.run(strip, job_);
      if constexpr (is_f32) {
        if (b_is_pending) run_and_pack_b(strip);
        if (runs_dots_ && columns.end == pass_columns.end) output_.run_dots(strip.rows, dots_scratch_, job_);
      }
    }
  }

  /// Short rows are too many streams for the processor to fetch by itself. Long ones need no help.
  Bytes next_rows_of_a(Range rows) const {
    const Source<T>& a = product_.a.matrix;
    const bool is_dense = product_.a.is_matrix() && a.column_stride == 1 && a.row_stride == steps_.size();
    return is_dense && rows.end < a.rows && a.columns > 0 ? a(rows.end, 0, item_).bytes : job_.a;
  }

  /// Weights mostly come from memory. In four steps a kernel reads a few cache lines of B and fetches one, so
  /// the first few strips fetch the whole of the next block between them.
  void aim_at_next_block(Range columns, Index strip) {
    constexpr Index most_lines = 16;
    job_.prefetch_distance = 0;
    if (strip >= most_lines) return;
    const Index vectors = product_.kernel.vectors, line = strip / vectors * cache_line_bytes;
    const Index distance =
        columns.size() * product_.b.panels.line_size + strip % vectors * job_.b_vector_stride + line;
    if (line < 4 * job_.b_group_stride) job_.prefetch_distance = distance;
  }

  void run_and_pack_b(const Strip& strip) {
    job_.panels = b_scratch_;
    job_.panel_stride = job_.b_tile_stride;
    job_.b = locate_b(strip.columns, false);
    // Down the columns if B is in a cache, and along the rows if it comes from memory.
    job_.prefetch_distance = is_b_distant(product_) ? 2 * job_.b_tile_stride : 10 * job_.b_group_stride;
    output_.run_directly(product_.kernel.packing, strip.rows.begin, strip.columns.begin, strip.widths.tiles,
                         job_);
    locate_b(strip.columns, true);
    job_.prefetch_distance = 0;
  }

  void pack_strip(Range rows, std::byte* to) const {
    const Input<T>& a = product_.a;
    product_.routines().pack_a(
        {part_of(a.matrix, item_, rows.begin, rows.size(), steps_.begin, steps_.size()), to, a_line_size_, 1,
         a.recoding});
  }

  /// Seven rows go as four and three, since one row alone has too few sums to keep busy.
  Index next_height(Index rows_left) const {
    if (rows_left <= tile_.rows) return rows_left;
    return rows_left < 2 * tile_.rows ? align_up((rows_left + 1) / 2, format_.stack) : tile_.rows;
  }

  const Product<T>& product_;
  const Format& format_;
  const Tile tile_;
  const Part part_;
  const bool packs_a_;
  const bool packs_b_;
  const Blocking blocking_;
  Output<T> output_;
  Index a_line_size_ = 0;
  Index b_line_size_ = 0;
  std::byte* a_scratch_ = nullptr;
  Buffer spare_;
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
[[gnu::flatten]] void multiply_part(const Product<T>& product, const Part& part) {
  if constexpr (std::is_same_v<T, float>) {
    if (product.b.small_weights() != nullptr && product.family == Family::native)
      return product.b.small_weights()->multiply_part(product, part);
  }
  Driver<T> driver(product, part);
  const Routines<T>& routines = product.routines();
  if (routines.set_up != nullptr) routines.set_up();
  driver.run();
  if (routines.release != nullptr) routines.release();
}

#if defined(GRAFT_EXTERN_GEMM)
extern template void multiply_part<float>(const Product<float>&, const Part&);
#endif
#if defined(GRAFT_EXTERN_GEMM_F16)
extern template void multiply_part<Half>(const Product<Half>&, const Part&);
#endif
#if defined(GRAFT_EXTERN_GEMM_BF16)
extern template void multiply_part<BFloat16>(const Product<BFloat16>&, const Part&);
#endif
#if defined(GRAFT_EXTERN_GEMM_QASYMM8)
extern template void multiply_part<Byte>(const Product<Byte>&, const Part&);
#endif

}  // namespace graft::gemm::detail
