#pragma once

#include <graft/runtime/detail/routine.hpp>

namespace graft::detail::fast {

/// Attention's two products in bf16. A task's room keeps the turned keys and the values of one head, and
/// then a block of queries or of weights.
class RoundedAttentionProducts {
 public:
  /// `stride` is that of the turned keys, and at least their count.
  RoundedAttentionProducts(const Machine& machine, const gemm::Engine<BFloat16>& engine, Index key_size,
                           Index value_size, Index stride, Index block)
      : engine_(&engine),
        round_(machine.kernels.round),
        value_size_(value_size),
        stride_(stride),
        values_(key_size * stride),
        block_(values_ + value_size * stride),
        end_(block_ + block * std::max(stride, key_size)) {}

  Index room_floats() const { return in_whole_lines(divide_up(end_, 2)); }
  gemm::Choice choice(const gemm::Sizes& sizes) const { return engine_->choose(sizes); }

  void keep(const gemm::Matrix<const float>& turned_keys, const gemm::Matrix<const float>& values,
            float* room) const {
    rounded(turned_keys, at(room, 0), stride_);
    rounded(values, at(room, values_), value_size_);
  }

  void score(const gemm::Matrix<const float>& queries, Index first_key, const gemm::Matrix<float>& scores,
             float* room) const {
    engine_->multiply_to_sums(rounded(queries, at(room, block_), queries.columns),
                              gemm::Matrix{at(room, first_key), queries.columns, scores.columns, stride_},
                              scores);
  }

  void weigh(const gemm::Matrix<const float>& weights, Index first_key, const gemm::Matrix<float>& result,
             float* room) const {
    const gemm::Matrix values{at(room, values_ + first_key * value_size_), weights.columns, value_size_};
    engine_->multiply_to_sums(rounded(weights, at(room, block_), stride_), values, result);
  }

 private:
  static BFloat16* at(float* room, Index offset) { return reinterpret_cast<BFloat16*>(room) + offset; }

  gemm::Matrix<const BFloat16> rounded(const gemm::Matrix<const float>& from, BFloat16* to,
                                       Index stride) const {
    round_({from.rows, from.columns, from.data, from.row_stride, to, stride});
    return {to, from.rows, from.columns, stride};
  }

  const gemm::Engine<BFloat16>* engine_;
  VectorKernel<RoundJob> round_;
  Index value_size_, stride_;
  /// Offsets in the room.
  Index values_, block_, end_;
};

}  // namespace graft::detail::fast
