#pragma once

// The loops around the kernels that read small weights directly. A few panels stay in the cache while the
// rows of A go by, so the weights are read from memory once, in long runs.

#include <array>
#include <graft/gemm/detail/blocking.hpp>
#include <graft/gemm/detail/buffer.hpp>
#include <graft/gemm/detail/weights/job.hpp>
#include <utility>

namespace graft::gemm::detail {

struct WeightKernels {
  Tile tile;
  /// The bytes of an element of A as they read it.
  Index a_size;
  bool (*needs_blocks)(const WeightCoding&);
  Routine<RowJob> prepare_row;
  /// By rows, from one.
  const Routine<WeightJob>* tiles;
  Routine<FinishJob<float>> finish;
};

class WeightDriver {
 public:
  WeightDriver(const WeightKernels& kernels, const Product<float>& product, const Part& part)
      : kernels_(kernels), product_(product), part_(part) {
    const WeightCoding& coding = product.b.panels.coding;
    job_.steps = align_up(product.sizes.k, least_block);
    job_.coding = coding;
    job_.a_row_stride = (divide_up(job_.steps * kernels.a_size, cache_line_bytes) | 1) * cache_line_bytes;
    job_.blocks_in_row = kernels.needs_blocks(coding) ? divide_up(job_.steps, coding.block) : 0;
    job_.panel_size = panel_columns * product.b.panels.line_size;
    const Index row_size = job_.a_row_stride + job_.blocks_in_row * Index{sizeof(BlockOfA)};
    most_rows_ = even_piece(part.rows.size(), std::max<Index>(second_level_cache() / 2 / row_size, 32),
                            kernels.tile.rows);
    a_ = thread_scratch<Scratch::operands>(most_rows_ * row_size, spare_);
    blocks_ =
        job_.blocks_in_row > 0 ? reinterpret_cast<BlockOfA*>(a_ + most_rows_ * job_.a_row_stride) : nullptr;
  }

  void run() {
    for (item_ = part_.items.begin; item_ < part_.items.end; ++item_) {
      for (Index row = part_.rows.begin; row < part_.rows.end; row += most_rows_) {
        const Range rows = part_.rows.piece(row, most_rows_);
        prepare(rows);
        for (Index column = part_.columns.begin; column < part_.columns.end; column += kernels_.tile.columns)
          run_panels(rows, part_.columns.piece(column, kernels_.tile.columns));
      }
    }
  }

 private:
  void prepare(Range rows) const {
    const Source<float>& a = product_.a.matrix;
    const Index stack = product_.routines().format.stack;
    for (Index i = 0, row = rows.begin; row < rows.end && job_.steps > 0; ++i, ++row) {
      RowJob job{nullptr,
                 a.column_stride,
                 a.columns,
                 job_.coding.block,
                 a_ + i * job_.a_row_stride,
                 blocks_ + i * job_.blocks_in_row};
      if (product_.a.is_packed()) {
        const Bytes first = product_.a.packed_item(item_) + (row - row % stack) * product_.a.panels.line_size;
        job.from = reinterpret_cast<const float*>(first) + row % stack;
        job.stride = stack;
      } else {
        job.from = reinterpret_cast<const float*>(&a(row, 0, item_));
      }
      kernels_.prepare_row(job);
    }
  }

  void run_panels(Range rows, Range columns) {
    constexpr Index most_tile_rows = 6;
    alignas(cache_line_bytes) float sums[most_tile_rows * widest_weight_tile];
    job_.b = product_.b.packed_item(item_) + columns.begin * product_.b.panels.line_size;
    job_.columns = columns.size();
    job_.sums = sums;
    for (Index done = 0, strips = divide_up(rows.size(), kernels_.tile.rows); strips > 0; --strips) {
      const Index height = divide_up(rows.size() - done, strips);
      job_.a = a_ + done * job_.a_row_stride;
      job_.blocks = blocks_ + done * job_.blocks_in_row;
      std::fill_n(sums, height * widest_weight_tile, 0.0F);
      kernels_.tiles[height - 1](job_);
      finish(sums, rows.piece(rows.begin + done, height), columns);
      done += height;
    }
  }

  void finish(const float* sums, Range rows, Range columns) const {
    const auto& [c, epilogue] = product_.result;
    kernels_.finish({sums, widest_weight_tile, part_of(c, epilogue, item_, rows, columns), {}});
  }

  const WeightKernels& kernels_;
  const Product<float>& product_;
  const Part part_;
  WeightJob job_{};
  Index most_rows_ = 0;
  Index item_ = 0;
  Buffer spare_;
  std::byte* a_ = nullptr;
  BlockOfA* blocks_ = nullptr;
};

/// `Method` is `FloatsTimesWeights` or `BytesTimesWeights`, and `Floats` has the operations for the epilogue.
template <class Method, class Floats>
void multiply_by_weights(const Product<float>& product, const Part& part) {
  using Code = typename Method::Code;
  static constexpr auto tiles = []<int... Row>(std::integer_sequence<int, Row...>) {
    return std::array<Routine<WeightJob>, sizeof...(Row)>{
        &Code::template run<typename Method::template Tile<Row + 1>, WeightJob>...};
  }(std::make_integer_sequence<int, Method::most_rows>());
  static constexpr WeightKernels kernels{
      {Method::most_rows, Method::columns},
      Method::a_size,
      &Method::needs_blocks,
      &Code::template run<typename Method::Row, RowJob>,
      tiles.data(),
      &Floats::template run<FinishKernel<Floats, float>, FinishJob<float>>};
  WeightDriver(kernels, product, part).run();
}

}  // namespace graft::gemm::detail
