#pragma once

// The outputs of f16, bf16 and bytes, whose sums are wider than C's elements.

#include <graft/gemm/detail/float_output.hpp>

namespace graft::gemm::detail {

/// Runs a strip from `job.sums` on, where there is room for whole vectors.
template <class T>
void run_vectors(const Strip& strip, const Kernel<T>& kernel, TileJob& job) {
  job.b = strip.b;
  job.tiles = strip.widths.tiles;
  strip.functions[kernel.vectors - 1](job);
  if (strip.widths.vectors == 0) return;
  TileJob rest = job;
  rest.b += job.tiles * job.b_tile_stride;
  rest.sums += job.tiles * kernel.tile.columns * sum_size;
  const Routine<TileJob> narrower = strip.functions[strip.widths.vectors - 1];
  rest.tiles = narrower ? 1 : strip.widths.vectors;
  rest.b_tile_stride = job.b_vector_stride;
  (narrower ? narrower : strip.functions[0])(rest);
}

/// Holds the sums of the open part of C until the last pass. With a single pass, one strip's room is enough.
template <class T>
class StagedSums {
 public:
  /// `extra_size` more bytes are left at `extra()`.
  StagedSums(const Product<T>& product, const Blocking& blocking, Index extra_size)
      : product_(product),
        has_one_pass_(product.sizes.k <= blocking.depth && !blocking.has_ragged_pass),
        row_stride_((divide_up(has_one_pass_ ? blocking.columns : blocking.open_columns, max_lanes) | 1) *
                    max_lanes) {
    const Index size = (has_one_pass_ ? product.kernel.tile.rows : blocking.rows) * row_stride_ * sum_size;
    sums_ = thread_scratch<Scratch::sums>(size + extra_size, spare_);
    extra_ = sums_ + size;
  }

  std::byte* extra() const { return extra_; }
  Index row_stride() const { return row_stride_; }
  bool is_last_pass() const { return is_last_pass_; }
  Index item() const { return item_; }
  Range rows() const { return rows_; }
  Range columns() const { return columns_; }

  void open(Index item, Range rows, Range columns) {
    item_ = item;
    rows_ = rows;
    columns_ = columns;
  }

  void start_pass(Range steps, TileJob& job) {
    is_last_pass_ = steps.end == product_.sizes.k;
    job.adds = steps.begin != 0;
    job.sums_row_stride = row_stride_ * sum_size;
  }

  /// Returns where the strip's sums are.
  const void* run(const Strip& strip, TileJob& job) const {
    const Index offset =
        (strip.rows.begin - rows_.begin) * row_stride_ + strip.columns.begin - columns_.begin;
    job.sums = sums_ + (has_one_pass_ ? 0 : offset * sum_size);
    run_vectors(strip, product_.kernel, job);
    return job.sums;
  }

  template <class Element>
  Matrix<Element> part_of(const Matrix<Element>& c, const Strip& strip) const {
    if (c.data == nullptr) return {};
    return {&c(strip.rows.begin, strip.columns.begin, item_), strip.rows.size(), strip.columns.size(),
            c.row_stride, c.column_stride};
  }

 private:
  const Product<T>& product_;
  const bool has_one_pass_;
  const Index row_stride_;
  Buffer spare_;
  std::byte* sums_ = nullptr;
  std::byte* extra_ = nullptr;
  Index item_ = 0;
  Range rows_;
  Range columns_;
  bool is_last_pass_ = false;
};

/// A partial specialisation, so that a program without these types does not compile it.
template <ShortFloat T>
class Output<T> {
 public:
  Output(const Product<T>& product, const Blocking& blocking)
      : product_(product), sums_(product, blocking, 0) {}

  void open(Index item, Range rows, Range columns) { sums_.open(item, rows, columns); }
  void start_pass(Range steps, TileJob& job) { sums_.start_pass(steps, job); }

  void run(const Strip& strip, TileJob& job) const {
    const auto* sums = static_cast<const float*>(sums_.run(strip, job));
    if (!sums_.is_last_pass()) return;
    const auto part = [&](const auto& whole) {
      return part_of(whole.c, whole.epilogue, sums_.item(), strip.rows, strip.columns);
    };
    product_.routines().finish(
        {sums, sums_.row_stride(), part(product_.result.narrow), part(product_.result.wide)});
  }

 private:
  const Product<T>& product_;
  StagedSums<T> sums_;
};

}  // namespace graft::gemm::detail
