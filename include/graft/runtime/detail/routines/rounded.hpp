#pragma once

// Products in bf16.

#include <graft/runtime/detail/routines/finishing.hpp>
#include <graft/runtime/detail/routines/product_blocks.hpp>

namespace graft::detail::fast {

/// A block of rows is summed in f32, and rounded after its stages if the result is bf16. An input in f32
/// needs no patches, and is rounded a block at a time.
class RoundedProduct {
 public:
  RoundedProduct(const Linear& op, const Request& request, const Geometry& geometry,
                 const gemm::Engine<BFloat16>& engine)
      : op_(&op),
        engine_(&engine),
        kernels_(&request.machine.kernels),
        finishing_(op, request, !rounds_result()),
        patches_(geometry, op.layout.groups, element_size),
        reads_patches_(!geometry.is_pointwise()),
        rounds_input_(request[0].is_f32()),
        row_size_(op.layout.groups * op.layout.depth()),
        filters_(op.layout.all_filters()),
        blocks_(op.layout, geometry, request.machine, element_size) {}

  Index scratch_bytes() const { return blocks_.tasks * task_size(); }
  std::optional<std::size_t> may_overwrite() const { return finishing_.addend(); }
  gemm::Choice choice() const {
    return engine_->choose(by_group(nullptr, blocks_.rows), op_->filters->rounded);
  }

  void operator()(const Frame& frame) const {
    blocks_.run(frame, blocks_.rows, [&](Range rows, Range columns, Index task) {
      std::byte* const scratch = frame.scratch + task * task_size();
      const auto a = by_group(patches_of(frame, rows, scratch + sums_size()), rows.size());
      float* const sums =
          rounds_result() ? reinterpret_cast<float*>(scratch) : frame.result() + rows.begin * filters_;
      for (Index column = columns.begin; column < columns.end; column += blocks_.columns)
        run_block(frame, a, rows, columns.piece(column, blocks_.columns), sums + column);
    });
  }

 private:
  static constexpr Index element_size = sizeof(BFloat16);

  bool rounds_result() const { return op_->to == ElementType::bf16; }
  Index sums_size() const {
    return rounds_result() ? in_whole_lines(blocks_.rows * filters_) * float_size : 0;
  }
  Index task_size() const {
    const Index rows = reads_patches_ || rounds_input_ ? blocks_.rows : 0;
    return sums_size() + bytes_in_whole_lines(rows * row_size_ * element_size);
  }

  gemm::Matrix<const BFloat16> by_group(const BFloat16* patches, Index rows) const {
    return gemm::Matrix{patches, rows, op_->layout.depth(), row_size_}.batched(op_->layout.groups,
                                                                               op_->layout.depth());
  }

  const BFloat16* patches_of(const Frame& frame, Range rows, std::byte* room) const {
    auto* const copy = reinterpret_cast<BFloat16*>(room);
    if (reads_patches_) {
      patches_.read(frame.operand<std::byte>(0), rows, room);
    } else if (rounds_input_) {
      kernels_->round({1, rows.size() * row_size_, frame.operand(0) + rows.begin * row_size_, 0, copy, 0});
    } else {
      return frame.operand<BFloat16>(0) + rows.begin * row_size_;
    }
    return copy;
  }

  void run_block(const Frame& frame, const gemm::Matrix<const BFloat16>& a, Range rows, Range columns,
                 float* sums) const {
    const WeightLayout& layout = op_->layout;
    const Filters& filters = *op_->filters;
    const Range all_groups{columns.begin, columns.begin + layout.groups * columns.size()};
    const auto c =
        gemm::Matrix{sums, rows.size(), columns.size(), filters_}.batched(layout.groups, layout.filters);
    const std::span bias(filters.bias.data() + columns.begin, static_cast<std::size_t>(all_groups.size()));
    const Bounds bounds = finishing_.bounds(frame);
    const gemm::Epilogue<float> epilogue{
        1, finishing_.accumulates(frame) ? 1.0F : 0.0F, bias, {}, bounds.low, bounds.high};
    if (columns.size() == layout.filters) {
      engine_->multiply_to_sums(a, filters.rounded, c, epilogue);
    } else {
      engine_->multiply_to_sums(a, filters.rounded.slice(columns.begin, columns.size()), c, epilogue);
    }
    finishing_.finish(frame, rows, all_groups, sums);
    if (!rounds_result()) return;
    BFloat16* const result = frame.result<BFloat16>() + rows.begin * filters_ + columns.begin;
    kernels_->round({rows.size(), all_groups.size(), sums, filters_, result, filters_});
  }

  const Linear* op_;
  const gemm::Engine<BFloat16>* engine_;
  const VectorKernels* kernels_;
  Finishing finishing_;
  PatchReader patches_;
  bool reads_patches_, rounds_input_;
  Index row_size_, filters_;
  ProductBlocks blocks_;
};

}  // namespace graft::detail::fast
