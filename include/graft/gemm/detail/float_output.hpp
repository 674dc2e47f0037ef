#pragma once

#include <algorithm>
#include <graft/gemm/detail/blocking.hpp>
#include <graft/gemm/detail/buffer.hpp>
#include <limits>

namespace graft::gemm::detail {

/// Takes the driver's strips to C.
template <class T>
class Output;

/// f32 is summed in C itself, and the micro-kernel applies the epilogue.
template <>
class Output<float> {
 public:
  Output(const Product<float>& product, const Blocking& blocking)
      : product_(product), c_(product.result.c), lanes_(product.format().lanes) {
    const Index ragged = product.sizes.n & (lanes_ - 1);
    // A dot product ends with a sum across its vector, which is slow beside a masked store.
    const bool is_few = product.format().masks_last_vector
                            ? ragged * (blocking.depth + 16 * lanes_) <= blocking.depth * lanes_ / 2
                            : ragged <= lanes_ / 2 && blocking.depth >= 16 * ragged;
    const bool is_worth_dots =
        is_few && product.routines().dot != nullptr && product.b.small_weights() == nullptr;
    dot_columns_ = {product.sizes.n - (is_worth_dots ? ragged : 0), product.sizes.n};
  }

  /// The last few columns, if they are better done as dot products. The driver hands them to `run_dots`.
  Range dot_columns() const { return dot_columns_; }

  void open(Index item, Range, Range) { item_ = item; }

  /// Only the first pass scales C, and only the last adds bias and clamps.
  void start_pass(Range steps, TileJob& job) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const Epilogue<float>& epilogue = product_.result.epilogue;
    const bool is_last = steps.end == product_.sizes.k;
    const auto bias_of = [&](std::span<const float> bias, Index lines) {
      return bias.empty() || !is_last ? nullptr : values_of_item(bias, lines, item_).data();
    };
    column_bias_ = bias_of(epilogue.column_bias, product_.sizes.n);
    row_bias_ = bias_of(epilogue.row_bias, product_.sizes.m);
    job.sums_row_stride = c_.row_stride * sum_size;
    job.alpha = epilogue.alpha;
    job.beta = steps.begin == 0 ? epilogue.beta : 1;
    job.adds = job.beta != 0;
    job.clamps = is_last && (epilogue.minimum != -infinity || epilogue.maximum != infinity);
    job.minimum = epilogue.minimum;
    job.maximum = epilogue.maximum;
    job.does_more_than_add = job.alpha != 1 || job.clamps || column_bias_ || row_bias_;
  }

  void run(const Strip& strip, TileJob& job) const {
    const Kernel<float>& kernel = product_.kernel;
    const Index direct_tiles = c_.column_stride == 1 ? strip.widths.tiles : 0;
    job.b = strip.b;
    if (direct_tiles > 0)
      run_directly(strip.functions[kernel.vectors - 1], strip.rows.begin, strip.columns.begin, direct_tiles,
                   job);
    job.b += direct_tiles * job.b_tile_stride;
    for (Index column = strip.columns.begin + direct_tiles * kernel.tile.columns; column < strip.columns.end;
         column += kernel.tile.columns, job.b += job.b_tile_stride) {
      const Index ragged = strip.columns.size() & (lanes_ - 1);
      if (c_.column_stride == 1 && (ragged == 0 || product_.format().masks_last_vector)) {
        job.last_columns = ragged == 0 ? lanes_ : ragged;
        run_directly(strip.functions[strip.widths.vectors - 1], strip.rows.begin, column, 1, job);
        job.last_columns = lanes_;
      } else {
        run_through_copy(strip, strip.columns.piece(column, kernel.tile.columns), job);
      }
    }
  }

  /// `columns` holds the dot columns of B, one after another.
  [[gnu::noinline]] void run_dots(Range rows, const float* columns, const TileJob& job) const {
    float sums[dot_rows];
    DotJob dots{0, job.groups, nullptr, job.a_row_stride, nullptr, sums};
    for (Index first = rows.begin; first < rows.end; first += dot_rows) {
      dots.rows = rows.piece(first, dot_rows).size();
      dots.a = job.a + (first - rows.begin) * job.a_row_stride;
      for (Index column = dot_columns_.begin; column < dot_columns_.end; ++column) {
        dots.column = columns + (column - dot_columns_.begin) * job.groups;
        product_.routines().dot(dots);
        for (Index row = 0; row < dots.rows; ++row) finish_element(sums[row], first + row, column, job);
      }
    }
  }

  /// For whole vectors of a C with contiguous rows.
  void run_directly(Routine<TileJob> function, Index row, Index column, Index tiles, TileJob& job) const {
    job.tiles = tiles;
    job.sums = reinterpret_cast<std::byte*>(&c_(row, column, item_));
    job.row_bias = row_bias_ ? row_bias_ + row : nullptr;
    job.column_bias = column_bias_ ? column_bias_ + column : nullptr;
    function(job);
  }

 private:
  void finish_element(float sum, Index row, Index column, const TileJob& job) const {
    float& element = c_(row, column, item_);
    sum *= job.alpha;
    if (job.adds) sum += job.beta * element;
    if (column_bias_) sum += column_bias_[column];
    if (row_bias_) sum += row_bias_[row];
    element = job.clamps ? std::min(std::max(sum, job.minimum), job.maximum) : sum;
  }

  /// For a tile of C that is not whole contiguous vectors.
  [[gnu::noinline]] void run_through_copy(const Strip& strip, Range columns, TileJob job) const {
    alignas(cache_line_bytes) float sums[max_tile_sums];
    alignas(cache_line_bytes) float bias[max_tile_sums];
    const Index vectors = units_in(columns.size(), lanes_), padded_width = vectors * lanes_;
    const Matrix<float> c{&c_(strip.rows.begin, columns.begin, item_), strip.rows.size(), columns.size(),
                          c_.row_stride, c_.column_stride};
    const Matrix<float> copy{sums, c.rows, c.columns, padded_width};
    job.tiles = 1;
    job.row_bias = row_bias_ ? row_bias_ + strip.rows.begin : nullptr;
    job.sums = reinterpret_cast<std::byte*>(sums);
    job.sums_row_stride = padded_width * sum_size;
    job.column_bias = column_bias_ ? bias : nullptr;
    if (job.adds) {
      std::fill_n(sums, c.rows * padded_width, 0.0F);
      copy_elements(c, copy);
    }
    if (column_bias_)
      std::fill(std::copy_n(column_bias_ + columns.begin, c.columns, bias), bias + padded_width, 0.0F);
    strip.functions[vectors - 1](job);
    copy_elements(copy, c);
  }

  static void copy_elements(const Matrix<float> from, const Matrix<float> to) {
    const bool is_by_fours = from.column_stride == 1 && to.column_stride == 1 && from.columns >= 4;
    for (Index row = 0; row < from.rows; ++row) {
      for (Index next = 0; is_by_fours && next < from.columns; next += 4) {
        const Index column = std::min(next, from.columns - 4);
        std::memcpy(&to(row, 0) + column, &from(row, 0) + column, 4 * sizeof(float));
      }
      for (Index column = 0; !is_by_fours && column < from.columns; ++column)
        to(row, column) = from(row, column);
    }
  }

  const Product<float>& product_;
  const Matrix<float>& c_;
  const Index lanes_;
  Range dot_columns_;
  Index item_ = 0;
  const float* column_bias_ = nullptr;
  const float* row_bias_ = nullptr;
};

}  // namespace graft::gemm::detail
