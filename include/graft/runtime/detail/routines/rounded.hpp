#pragma once

// Products in bf16.

#include <graft/runtime/detail/routines/finishing.hpp>
#include <graft/runtime/detail/routines/geometry.hpp>

namespace graft::detail::fast {

/// A block of rows is summed in f32, and rounded after its stages if the result is bf16.
class RoundedProduct {
 public:
  RoundedProduct(const Linear& op, const Request& request, const Geometry& geometry,
                 const gemm::Engine<BFloat16>& engine)
      : op_(&op),
        engine_(&engine),
        kernels_(&request.machine.kernels),
        finishing_(op, request),
        patches_(geometry, op.layout.groups, element_size),
        reads_patches_(!geometry.is_pointwise()),
        pixels_(geometry.pixels),
        row_size_(op.layout.groups * op.layout.depth()),
        filters_(op.layout.all_filters()),
        tasks_(
            request.tasks_for(times(pixels_, filters_, op.layout.depth() + 64) / 64, divide_up(pixels_, 4))),
        block_(even_piece(divide_up(pixels_, tasks_),
                          std::clamp<Index>((1 << 16) / (row_size_ + filters_), 64, 256), 32)) {}

  Index scratch_bytes() const { return tasks_ * task_size(); }
  gemm::Choice choice() const { return engine_->choose(rows_of(nullptr, block_), op_->filters->rounded); }

  void operator()(const Frame& frame) const {
    frame.split(pixels_, tasks_, [&](Range share, Index task) {
      for (Index row = share.begin; row < share.end; row += block_)
        run_block(frame, share.piece(row, block_), frame.scratch + task * task_size());
    });
  }

 private:
  static constexpr Index element_size = sizeof(BFloat16);

  bool rounds() const { return op_->to == ElementType::bf16; }
  Index sums_size() const { return rounds() ? in_whole_lines(block_ * filters_) * float_size : 0; }
  Index task_size() const {
    return sums_size() + (reads_patches_ ? bytes_in_whole_lines(block_ * row_size_ * element_size) : 0);
  }

  gemm::Matrix<const BFloat16> rows_of(const BFloat16* patches, Index rows) const {
    return gemm::Matrix{patches, rows, op_->layout.depth(), row_size_}.batched(op_->layout.groups,
                                                                               op_->layout.depth());
  }

  void run_block(const Frame& frame, Range rows, std::byte* scratch) const {
    const WeightLayout& layout = op_->layout;
    float* const sums = rounds() ? reinterpret_cast<float*>(scratch) : frame.result() + rows.begin * filters_;
    std::byte* const room = scratch + sums_size();
    if (reads_patches_) patches_.read(frame.operand<std::byte>(0), rows, room);
    const BFloat16* patches = reads_patches_ ? reinterpret_cast<BFloat16*>(room)
                                             : frame.operand<BFloat16>(0) + rows.begin * row_size_;
    engine_->multiply_to_sums(
        rows_of(patches, rows.size()), op_->filters->rounded,
        gemm::Matrix{sums, rows.size(), layout.filters, filters_}.batched(layout.groups, layout.filters));
    // The GEMM would take the bias only in bf16.
    const Stage add_bias{.operation = Operation::add, .bounds = finishing_.bounds(frame)};
    kernels_->stages[static_cast<std::size_t>(Operation::add)](
        {&add_bias, rows.size(), filters_, sums, sums, filters_, op_->filters->bias.data(), 0, false});
    finishing_.finish(frame, rows, {0, filters_}, sums);
    if (rounds())
      kernels_->round({rows.size() * filters_, sums, frame.result<BFloat16>() + rows.begin * filters_});
  }

  const Linear* op_;
  const gemm::Engine<BFloat16>* engine_;
  const VectorKernels* kernels_;
  Finishing finishing_;
  PatchReader patches_;
  bool reads_patches_;
  Index pixels_, row_size_, filters_, tasks_, block_;
};

}  // namespace graft::detail::fast
