#pragma once

#include <cmath>
#include <graft/ops/attention.hpp>
#include <graft/runtime/detail/routines/geometry.hpp>

namespace graft::detail::fast {

/// For one head at a time, a block of queries is scored, normalised and used while it is in the cache.
class FusedAttention {
 public:
  /// If it `fills_present`, the keys and values are read from there.
  FusedAttention(const op::Attention& op, const Request& request, bool fills_present)
      : op_(op),
        machine_(&request.machine),
        queries_(request[0], op.q_num_heads),
        recent_{{{request[1], op.kv_num_heads}, {request[2], op.kv_num_heads}}},
        keys_(fills_present ? request.results[1] : request[1], op.kv_num_heads),
        values_(fills_present ? request.results[2] : request[2], op.kv_num_heads),
        results_(request.result(), op.q_num_heads),
        mask_strides_(broadcast_layout(request[3].extents, 4).strides),
        has_flags_(request[3].type.element_type() == ElementType::boolean),
        has_lengths_(request[6]),
        fills_present_(fills_present),
        scale_(op.scale.value_or(1 / std::sqrt(static_cast<float>(queries_.size)))),
        stride_(in_whole_lines(keys_.length)),
        block_(even_piece(queries_.length, std::max<Index>(16384 / stride_, 48), 6)),
        all_queries_(request[0].size() / queries_.size),
        tasks_(machine_->tasks_for(flops() / 16, all_queries_)) {}

  double flops() const { return 2 * times(all_queries_, keys_.length, keys_.size + values_.size); }
  Index scratch_bytes() const { return tasks_ * task_size() * float_size; }
  gemm::Choice choice() const { return machine_->engine.choose({block_, stride_, keys_.size}); }

  void operator()(const Frame& frame) const {
    for (Index sample = 0; sample < samples(); ++sample) {
      const Index count = keys_of(frame, sample).count;
      if (count < 0 || count > keys_.length)
        fail("a length of ", count, " does not fit ", keys_.length, " keys");
    }
    if (fills_present_)
      frame.split(samples() * keys_.heads, tasks_, [&](Range heads, Index) { fill_present(frame, heads); });
    frame.split(all_queries_, tasks_, [&](Range share, Index task) {
      float* turned_keys = frame.scratch_floats(task * task_size());
      const float* last_keys = nullptr;
      for_each_band(share, queries_.length, block_, [&](Index head, Range rows) {
        const float* keys = source(frame, 1) + keys_.offset(head, queries_.heads);
        if (std::exchange(last_keys, keys) != keys) turn_keys(keys, turned_keys);
        run_block(frame, head, rows, turned_keys);
      });
    });
  }

 private:
  /// A tensor in either of Attention's layouts.
  struct Heads {
    Index heads, length, size, head_stride, row_stride;

    Heads(const Value& value, std::optional<std::int64_t> count)
        : Heads(*shape_by_head(value.type.shape(), count).extents(), value.extents.size() == 3) {}
    Heads(const Extents& sizes, bool is_merged)
        : heads(sizes[1]),
          length(sizes[2]),
          size(sizes[3]),
          head_stride(is_merged ? size : length * size),
          row_stride(is_merged ? heads * size : size) {}

    /// `head` counts the query heads of all samples.
    Index offset(Index head, Index query_heads, Index row = 0) const {
      return head / query_heads * heads * length * size +
             head % query_heads * heads / query_heads * head_stride + row * row_stride;
    }
  };

  /// How many keys a sample has, and the position of its first query among them.
  struct SampleKeys {
    Index count, first_position;
  };

  Index samples() const { return all_queries_ / queries_.length / queries_.heads; }

  SampleKeys keys_of(const Frame& frame, Index sample) const {
    if (!has_lengths_) return {keys_.length, keys_.length - recent_[0].length};
    const Index count = frame.operand<std::int64_t>(6)[sample];
    return {count, std::max<Index>(count, 0) - queries_.length};
  }

  const float* source(const Frame& frame, std::size_t index) const {
    return fills_present_ ? frame.result(index) : frame.operand(index);
  }

  void fill_present(const Frame& frame, Range heads) const {
    for (std::size_t i = 0; i < recent_.size(); ++i) {
      const Heads& recent = recent_[i];
      const Index past = (keys_.length - recent.length) * recent.size;
      float* to = frame.result(1 + i) + heads.begin * keys_.length * recent.size;
      for (Index head = heads.begin; head < heads.end; ++head) {
        if (past > 0) to = std::copy_n(frame.operand(4 + i) + head * past, past, to);
        for (Index row = 0; row < recent.length; ++row)
          to = std::copy_n(frame.operand(1 + i) + recent.offset(head, recent.heads, row), recent.size, to);
      }
    }
  }

  /// Leaves tanh(scores * scale / softcap).
  void cap(const gemm::Matrix<float>& scores) const {
    for (const Stage& stage : {Stage{Operation::affine, scale_ / op_.softcap}, Stage{Operation::tanh}})
      machine_->kernels.stages[static_cast<std::size_t>(stage.operation)](
          {&stage, scores.rows, scores.columns, scores.data, scores.data, stride_, nullptr, 0, false});
  }

  bool builds_mask() const { return has_flags_ || has_lengths_ || op_.is_causal || has_window(op_); }
  Index task_size() const { return (keys_.size + (builds_mask() ? 2 : 1) * block_) * stride_; }

  /// Rows are padded to whole vectors.
  void turn_keys(const float* keys, float* to) const {
    const gemm::Matrix from{keys, keys_.length, keys_.size, keys_.row_stride};
    gemm::detail::copy_to_rows(gemm::detail::as_unaligned(from).transposed(), to, stride_);
    for (Index row = 0; row < keys_.size; ++row)
      std::fill(to + row * stride_ + keys_.length, to + (row + 1) * stride_, 0.0F);
  }

  void run_block(const Frame& frame, Index head, Range rows, float* turned_keys) const {
    const Index heads = queries_.heads;
    const SampleKeys keys = keys_of(frame, head / heads);
    const Index length =
        std::max<Index>(visible_keys(op_, keys.first_position + rows.end - 1, keys.count).end, 1);
    const gemm::Matrix scores{turned_keys + keys_.size * stride_, rows.size(), in_whole_lines(length),
                              stride_};
    machine_->engine.multiply(gemm::Matrix{frame.operand(0) + queries_.offset(head, heads, rows.begin),
                                           rows.size(), keys_.size, queries_.row_stride},
                              gemm::Matrix{turned_keys, keys_.size, scores.columns, stride_}, scores);
    if (op_.softcap > 0) cap(scores);
    SoftmaxJob job{rows.size(), length,           stride_,
                   scores.data, scores.data,      op_.softcap > 0 ? op_.softcap : scale_,
                   nullptr,     mask_strides_[2], op_.nan_weights != op::NanWeights::kept};
    const Index mask_start =
        head / heads * mask_strides_[0] + head % heads * mask_strides_[1] + rows.begin * mask_strides_[2];
    if (builds_mask()) {
      job.mask = build_mask(frame, mask_start, rows, keys, length, scores.data + block_ * stride_);
      job.mask_stride = stride_;
    } else if (frame.operand(3) != nullptr) {
      job.mask = frame.operand(3) + mask_start;
    }
    machine_->kernels.softmax(job);
    if (job.allows_empty) zero_nan_rows(job);
    machine_->engine.multiply(gemm::Matrix{scores.data, rows.size(), length, stride_},
                              gemm::Matrix{source(frame, 2) + values_.offset(head, heads), length,
                                           values_.size, values_.row_stride},
                              gemm::Matrix{frame.result() + results_.offset(head, heads, rows.begin),
                                           rows.size(), values_.size, results_.row_stride});
  }

  /// A softmax makes a row NaN throughout, so its first weight tells.
  void zero_nan_rows(const SoftmaxJob& job) const {
    for (Index row = 0; row < job.rows; ++row) {
      float* weights = job.to + row * job.stride;
      if (std::isnan(*weights) && (op_.nan_weights == op::NanWeights::zero || hides_all(job, row)))
        std::fill_n(weights, job.length, 0.0F);
    }
  }

  static bool hides_all(const SoftmaxJob& job, Index row) {
    if (job.mask == nullptr) return false;
    const float* mask = job.mask + row * job.mask_stride;
    return std::count(mask, mask + job.length, -infinity) == job.length;
  }

  const float* build_mask(const Frame& frame, Index start, Range rows, SampleKeys keys, Index length,
                          float* mask) const {
    float* to = mask;
    for (Index row = rows.begin; row < rows.end; ++row, start += mask_strides_[2], to += stride_) {
      const auto [begin, end] = visible_keys(op_, keys.first_position + row, std::min(keys.count, length));
      if (has_flags_) {
        const std::uint8_t* flags = frame.operand<std::uint8_t>(3) + start;
        for (Index key = 0; key < end; ++key) to[key] = flags[key] != 0 ? 0 : -infinity;
      } else if (frame.operand(3) != nullptr) {
        std::copy_n(frame.operand(3) + start, end, to);
      } else {
        std::fill_n(to, end, 0.0F);
      }
      std::fill_n(to, begin, -infinity);
      std::fill(to + end, to + length, -infinity);
    }
    return mask;
  }

  op::Attention op_;
  const Machine* machine_;
  Heads queries_;
  /// The keys and values without their past.
  std::array<Heads, 2> recent_;
  Heads keys_, values_, results_;
  Extents mask_strides_;
  bool has_flags_, has_lengths_, fills_present_;
  float scale_;
  Index stride_, block_, all_queries_, tasks_;
};

inline bool uses_only_first(Node call, std::int64_t results) {
  const std::vector<Use> uses = call.users();
  return std::all_of(uses.begin(), uses.end(), [&](const Use& use) {
    return use.user.is<op::TupleGetItem>() && use.user.as<op::TupleGetItem>()->index < results;
  });
}

inline MaybeRoutine prepare(const op::Attention& op, const Request& request) {
  const Value& mask = request[3];
  const Shape scores = request.results[3].type.shape();
  const bool fits_mask =
      !mask || ((mask.is_f32() || mask.type.element_type() == ElementType::boolean) &&
                broadcasts_into(mask.type.shape(), scores) && mask.type.shape()[-1] == scores[3]);
  const bool fits_past = request[4] ? request[4].is_f32() && request[5].is_f32() && !request[6] : !request[5];
  const bool fits_lengths = !request[6] || request[6].type.element_type() == ElementType::i64;
  if (!request[0].is_f32() || !request[1].is_f32() || !request[2].is_f32() || !fits_mask || !fits_past ||
      !fits_lengths || !(op.scale.value_or(1) > 0) || !uses_only_first(request.call, 3))
    return {};
  const bool fills_present = request[4] || !uses_only_first(request.call, 1);
  const FusedAttention attention(op, request, fills_present);
  const gemm::Choice choice = attention.choice();
  return Routine{.kernel = cat(choice, " attention"),
                 .run = attention,
                 .scratch_bytes = attention.scratch_bytes(),
                 .flops = attention.flops(),
                 .fallback = explain_fallback(choice),
                 .most_results = fills_present ? 3U : 1U};
}

}  // namespace graft::detail::fast
