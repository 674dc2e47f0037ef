#pragma once

// The loops around the micro-kernel. A block of B stays in the second-level cache while a few rows of A, in
// the first, sweep across it. So C is walked along its rows, and A need not be packed to be read well.

#include <algorithm>
#include <graft/gemm/detail/buffer.hpp>
#include <graft/gemm/detail/product.hpp>
#include <limits>

namespace graft::gemm::detail {

/// Some lines of an operand over some steps of k, packed or in place.
template <class T>
struct Block {
  const T* data = nullptr;
  /// Times a line's number, this is where the tile that starts at that line begins.
  Index line_offset = 0;
  /// Within a tile, from one row of A to the next, or from one vector of B to the next.
  Index inner_stride = 0;
  Index depth_stride = 0;
};

template <class T>
class Driver {
 public:
  Driver(const Product<T>& product, const Part& part)
      : product_(product),
        kernel_(product.kernel),
        part_(part),
        packs_a_(product.family == Family::reshaped && !product.a.is_packed()),
        packs_b_(product.family != Family::native && !product.b.is_packed()),
        tile_vectors_(kernel_.tile.columns / kernel_.lanes),
        depth_block_(std::max<Index>(1, depth_block(product))),
        row_block_(packs_a_ ? even_piece(part.rows.size(), packed_rows, kernel_.tile.rows)
                            : part.rows.size()),
        column_block_(even_piece(part.columns.size(), b_block_bytes() / Index{sizeof(T)} / depth_block_,
                                 kernel_.tile.columns)),
        b_line_size_(padded_line_size<T>(depth_block_, kernel_.lanes)) {
    const Index a_size = packs_a_ ? round_up(row_block_, kernel_.tile.rows) * depth_block_ : 0;
    const Index b_size = round_up(packs_b_ ? column_block_ : 1, kernel_.tile.columns) * b_line_size_;
    b_scratch_ = thread_scratch<T>(b_size + a_size);
    a_scratch_ = b_scratch_ + b_size;
  }

  void run() {
    const Range all_steps{0, product_.sizes.k};
    for (item_ = part_.items.begin; item_ < part_.items.end; ++item_) {
      for (Index row = part_.rows.begin; row < part_.rows.end; row += row_block_) {
        // Even with k of zero there is one pass, for the epilogue.
        for (Index step = 0; step == 0 || step < all_steps.end; step += depth_block_)
          run_pass(part_.rows.piece(row, row_block_), all_steps.piece(step, depth_block_));
      }
    }
  }

 private:
  /// The most rows of A to pack at once. B is packed again for each such block.
  static constexpr Index packed_rows = 2048;

  void run_pass(Range rows, Range steps) {
    start_pass(steps);
    const Block<T> a = block_of_a(rows, steps);
    for (Index column = part_.columns.begin; column < part_.columns.end;) {
      Range columns = part_.columns.piece(column, column_block_);
      bool packs = packs_b_;
      if (product_.family == Family::native && columns.size() % kernel_.lanes != 0) {
        // A kernel would read past the end of B's rows, so the last tile gets a block of its own, padded.
        packs = columns.size() < kernel_.tile.columns;
        if (!packs) columns.end -= columns.size() % kernel_.tile.columns;
      }
      run_block(a, rows, block_of_b(columns, steps, packs), columns);
      column = columns.end;
    }
  }

  /// Only the first pass scales C, and only the last adds bias and clamps.
  void start_pass(Range steps) {
    constexpr T infinity = std::numeric_limits<T>::infinity();
    const Epilogue<T>& epilogue = product_.epilogue;
    const bool is_last = steps.end == product_.sizes.k;
    const auto bias_of = [&](std::span<const T> bias, Index size) {
      if (bias.empty() || !is_last) return static_cast<const T*>(nullptr);
      return bias.data() + (std::ssize(bias) == size ? 0 : item_ * size);
    };
    column_bias_ = bias_of(epilogue.column_bias, product_.sizes.n);
    row_bias_ = bias_of(epilogue.row_bias, product_.sizes.m);
    job_.depth = steps.size();
    job_.c_row_stride = product_.c.row_stride;
    job_.alpha = epilogue.alpha;
    job_.beta = steps.begin == 0 ? epilogue.beta : 1;
    job_.clamps = is_last && (epilogue.minimum != -infinity || epilogue.maximum != infinity);
    job_.minimum = epilogue.minimum;
    job_.maximum = epilogue.maximum;
  }

  Block<T> block_of_a(Range rows, Range steps) const {
    const Input<T>& a = product_.a;
    const Index height = kernel_.tile.rows;
    if (steps.size() == 0) return {};
    if (a.is_packed()) return {packed_at(a, rows, steps, height), a.packed_line_size, 1, height};
    if (!packs_a_)
      return {&a.lines(rows.begin, steps.begin, item_), a.lines.row_stride, a.lines.row_stride,
              a.lines.column_stride};
    kernel_.pack_a(lines_of(a, rows, steps), steps.size(), a_scratch_);
    return {a_scratch_, steps.size(), 1, height};
  }

  Block<T> block_of_b(Range columns, Range steps, bool packs) const {
    const Input<T>& b = product_.b;
    const Index lanes = kernel_.lanes;
    if (steps.size() == 0) return {};
    if (b.is_packed())
      return {packed_at(b, columns, steps, lanes), b.packed_line_size, b.packed_line_size * lanes, lanes};
    if (!packs) return {&b.lines(columns.begin, steps.begin, item_), 1, lanes, b.lines.column_stride};
    kernel_.pack_b(lines_of(b, columns, steps), b_line_size_, b_scratch_);
    return {b_scratch_, b_line_size_, lanes, kernel_.tile.columns};
  }

  const T* packed_at(const Input<T>& input, Range lines, Range steps, Index panel_width) const {
    return input.lines.data + item_ * input.lines.batch_stride + lines.begin * input.packed_line_size +
           steps.begin * panel_width;
  }

  Lines<T> lines_of(const Input<T>& input, Range lines, Range steps) const {
    return part_of(as_unaligned(input.lines), item_, lines.begin, lines.size(), steps.begin, steps.size());
  }

  void run_block(const Block<T>& a, Range rows, const Block<T>& b, Range columns) {
    job_.a_row_stride = a.inner_stride;
    job_.a_depth_stride = a.depth_stride;
    job_.b_vector_stride = b.inner_stride;
    job_.b_depth_stride = b.depth_stride;
    for (Index row = rows.begin, height = 0; row < rows.end; row += height) {
      height = next_height(rows.end - row);
      job_.a = a.data + (row - rows.begin) * a.line_offset;
      job_.row_bias = row_bias_ ? row_bias_ + row : nullptr;
      run_tile_row({row, row + height}, b, columns);
    }
  }

  /// Seven rows of an unpacked A go as four and three, since one row alone has too few sums to keep busy.
  Index next_height(Index rows_left) const {
    const Index full = kernel_.tile.rows;
    if (rows_left <= full) return rows_left;
    return rows_left < 2 * full && !packs_a_ && !product_.a.is_packed() ? (rows_left + 1) / 2 : full;
  }

  void run_tile_row(Range rows, const Block<T>& b, Range columns) {
    const TileFunction<T>* by_vectors = kernel_.functions + (rows.size() - 1) * tile_vectors_;
    for (Index column = columns.begin; column < columns.end; column += kernel_.tile.columns) {
      const Index width = std::min(kernel_.tile.columns, columns.end - column);
      const Index vectors = width == kernel_.tile.columns ? tile_vectors_ : divide_up(width, kernel_.lanes);
      job_.b = b.data + (column - columns.begin) * b.line_offset;
      job_.c = &product_.c(rows.begin, column, item_);
      job_.column_bias = column_bias_ ? column_bias_ + column : nullptr;
      if (width == vectors * kernel_.lanes && product_.c.column_stride == 1) {
        by_vectors[vectors - 1](job_);
      } else {
        run_through_copy(by_vectors[vectors - 1], {rows.size(), width}, vectors * kernel_.lanes);
      }
    }
  }

  /// For a tile of C that is not whole contiguous vectors.
  void run_through_copy(TileFunction<T> function, Tile tile, Index padded_width) const {
    alignas(cache_line_bytes) T sums[max_tile_vectors * max_lanes];
    alignas(cache_line_bytes) T bias[max_tile_vectors * max_lanes];
    const Matrix<T> c{job_.c, tile.rows, tile.columns, product_.c.row_stride, product_.c.column_stride};
    const Matrix<T> copy{sums, tile.rows, tile.columns, padded_width};
    TileJob<T> job = job_;
    job.c = sums;
    job.c_row_stride = padded_width;
    if (job.beta != 0) {
      std::fill_n(sums, tile.rows * padded_width, T{});
      copy_elements(c, copy);
    }
    if (job.column_bias) {
      std::fill(std::copy_n(job.column_bias, tile.columns, bias), bias + padded_width, T{});
      job.column_bias = bias;
    }
    function(job);
    copy_elements(copy, c);
  }

  static void copy_elements(const Matrix<T>& from, const Matrix<T>& to) {
    for (Index row = 0; row < from.rows; ++row) {
      for (Index column = 0; column < from.columns; ++column) to(row, column) = from(row, column);
    }
  }

  const Product<T>& product_;
  const Kernel<T>& kernel_;
  const Part part_;
  const bool packs_a_;
  const bool packs_b_;
  const Index tile_vectors_;
  const Index depth_block_;
  const Index row_block_;
  const Index column_block_;
  const Index b_line_size_;
  T* a_scratch_ = nullptr;
  T* b_scratch_ = nullptr;

  Index item_ = 0;
  const T* column_bias_ = nullptr;
  const T* row_bias_ = nullptr;
  TileJob<T> job_;
};

/// `part` must not be empty.
template <class T>
void multiply_part(const Product<T>& product, const Part& part) {
  Driver<T>(product, part).run();
}

#if defined(GRAFT_GEMM_EXTERN_KERNELS)
extern template void multiply_part<float>(const Product<float>&, const Part&);
#endif

}  // namespace graft::gemm::detail
