#pragma once

#include <cmath>
#include <graft/runtime/detail/routines/attention_cache.hpp>
#include <graft/runtime/detail/routines/attention_rounding.hpp>
#include <graft/runtime/detail/routines/patches.hpp>

namespace graft::detail::fast {

/// A block of queries is scored, normalised and used while it is in the cache. It has rows of one head, whose
/// keys are turned for the GEMM. If there are too few for that, it has one row of the heads that share keys.
class FusedAttention {
 public:
  FusedAttention(const op::Attention& op, const Request& request, bool fills_present)
      : op_(op),
        machine_(&request.machine),
        queries_(request[0], op.q_num_heads),
        results_(request.result(), op.q_num_heads),
        cache_(op, request, fills_present),
        has_mask_(request[3]),
        has_flags_(request[3].type.element_type() == ElementType::boolean),
        mask_length_(request[3].extents.empty() ? cache_.length() : request[3].extents.back()),
        scale_(op.scale.value_or(1 / std::sqrt(static_cast<float>(queries_.size)))),
        stride_(in_whole_lines(cache_.length())),
        group_(queries_.heads / cache_.heads()),
        by_heads_(queries_.length == 1 || queries_.length * group_ <= most_unturned),
        block_(by_heads_ ? group_
                         : even_piece(queries_.length,
                                      std::max<Index>(16384 / stride_, stride_ > 512 ? 96 : 48), 6)),
        all_queries_(request[0].size() / queries_.size),
        tasks_(machine_->tasks_for(flops() / (by_heads_ ? 8 : 16), all_queries_)) {
    if (has_mask_)
      std::copy_n(broadcast_layout(request[3].extents, 4).strides.begin(), 3, mask_strides_.begin());
    if (machine_->rounding_engine && !by_heads_ && std::min(queries_.length, stride_) >= fewest_rounded)
      rounding_.emplace(*machine_, *machine_->rounding_engine, queries_.size, cache_.size(1), stride_,
                        block_);
  }

  Routine completing(Routine routine) const {
    routine.run = *this;
    routine.scratch_bytes = tasks_ * task_size() * float_size;
    routine.flops = flops();
    if (by_heads_) {
      routine.kernel = machine_->kernel_name("attention");
    } else if (rounding_) {
      name_after(routine, rounding_->choice({block_, stride_, queries_.size}), " attention in bf16");
    } else {
      name_after(routine, machine_->engine.choose({block_, stride_, queries_.size}), " attention");
    }
    return routine;
  }

  void operator()(const Frame& frame) const {
    cache_.join(frame, tasks_);
    frame.split(by_heads_ ? all_queries_ / queries_.length : all_queries_, tasks_,
                [&](Range share, Index task) {
                  float* const scratch = frame.scratch_floats(task * task_size());
                  if (by_heads_) return run_heads(frame, share, scratch);
                  run_rows(frame, share, scratch);
                });
  }

 private:
  /// Up to this many queries for each key, dot products beat turning the keys.
  static constexpr Index most_unturned = 6;
  /// With fewer queries or keys, rounding them costs more than bf16 gains.
  static constexpr Index fewest_rounded = 64;

  /// `count` queries, from that head and row on.
  struct Block {
    Index sample, head, row, count;
  };

  double flops() const { return 2 * times(all_queries_, cache_.length(), cache_.size(0) + cache_.size(1)); }
  /// A task's scratch has the scores, the mask, the softmax's factors, the turned keys, and room to round.
  Index task_size() const { return rounding_offset() + (rounding_ ? rounding_->room_floats() : 0); }
  Index rounding_offset() const { return turned_offset() + (by_heads_ ? 0 : queries_.size * stride_); }
  Index turned_offset() const { return 2 * block_ * stride_ + in_whole_lines(block_); }

  void run_heads(const Frame& frame, Range share, float* scratch) const {
    for_each_band(share, group_, group_, [&](Index group, Range heads) {
      for (Index row = 0; row < queries_.length; ++row)
        run_block(frame,
                  {group / cache_.heads(), group % cache_.heads() * group_ + heads.begin, row, heads.size()},
                  scratch);
    });
  }

  void run_rows(const Frame& frame, Range share, float* scratch) const {
    Index turned_group = -1;
    for_each_band(share, queries_.length, block_, [&](Index head, Range rows) {
      const Block block{head / queries_.heads, head % queries_.heads, rows.begin, rows.size()};
      if (std::exchange(turned_group, head / group_) != head / group_) turn_keys(frame, block, scratch);
      run_block(frame, block, scratch);
    });
  }

  /// Rows are padded to whole vectors.
  void turn_keys(const Frame& frame, const Block& block, float* scratch) const {
    float* const to = scratch + turned_offset();
    const Index count = std::max<Index>(cache_.of(frame, block.sample).count, 1);
    const auto keys = cache_.rows(frame, 0, block.sample, block.head / group_, {0, count});
    gemm::detail::copy_to_rows(gemm::detail::as_unaligned(keys).transposed(), to, stride_);
    for (Index row = 0; row < keys.columns; ++row)
      std::fill(to + row * stride_ + count, to + row * stride_ + in_whole_lines(count), 0.0F);
    if (!rounding_) return;
    rounding_->keep({to, keys.columns, in_whole_lines(count), stride_},
                    cache_.rows(frame, 1, block.sample, block.head / group_, {0, count}),
                    scratch + rounding_offset());
  }

  KeyRange seen_by(const SampleKeys& keys, const Block& block, Index query) const {
    return visible_keys(op_, keys.position(block.row + (by_heads_ ? 0 : query)),
                        std::min(keys.count, mask_length_));
  }

  template <class T>
  gemm::Matrix<T> part_of(T* data, const Heads& layout, const Block& block) const {
    return {data + layout.offset(block.sample, block.head, block.row), block.count, layout.size,
            by_heads_ ? layout.head_stride : layout.row_stride};
  }

  void run_block(const Frame& frame, const Block& block, float* scratch) const {
    const SampleKeys keys = cache_.of(frame, block.sample);
    const KeyRange first = seen_by(keys, block, 0), last = seen_by(keys, block, block.count - 1);
    // One key at least, so that a query which sees none meets a mask.
    const Index end = std::max<Index>(last.end, 1), begin = std::min(first.begin, end - 1);
    const Range span{by_heads_ ? begin : begin / widest_vector * widest_vector, end};
    const gemm::Matrix scores{scratch, block.count, span.size(), stride_};
    score(frame, block, span, scores);
    SoftmaxJob job{block.count,
                   span.size(),
                   stride_,
                   scratch,
                   scratch,
                   op_.softcap > 0 ? op_.softcap : scale_,
                   nullptr,
                   mask_step(),
                   op_.nan_weights != op::NanWeights::kept,
                   scratch + 2 * block_ * stride_};
    if (has_flags_ || last.begin > span.begin || first.end < span.end) {
      job.mask = build_mask(frame, block, span, scratch + block_ * stride_);
      job.mask_stride = stride_;
    } else if (has_mask_) {
      job.mask = frame.operand(3) + mask_start(block) + span.begin;
    }
    machine_->kernels.softmax(job);
    if (job.allows_empty) zero_nan_rows(job);
    const gemm::Matrix<float> result = part_of(frame.result(), results_, block);
    if (rounding_) {
      rounding_->weigh(scores, span.begin, result, scratch + rounding_offset());
    } else {
      machine_->engine.multiply(scores, cache_.rows(frame, 1, block.sample, block.head / group_, span),
                                result);
    }
    static constexpr Stage scaling{Operation::multiply};
    machine_->kernels.stages[static_cast<std::size_t>(scaling.operation)](
        {&scaling, result.rows, result.columns, result.data, result.data, result.row_stride, job.factors, 1,
         true});
  }

  /// With a softcap, it leaves tanh(scores * scale / softcap).
  void score(const Frame& frame, const Block& block, Range span, const gemm::Matrix<float>& scores) const {
    const gemm::Matrix<const float> queries = part_of(frame.operand(0), queries_, block);
    const gemm::Matrix padded{scores.data, scores.rows, in_whole_lines(span.size()), stride_};
    if (by_heads_) {
      machine_->kernels.dots(
          {queries, cache_.rows(frame, 0, block.sample, block.head / group_, span), scores});
    } else if (rounding_) {
      rounding_->score(queries, span.begin, padded, scores.data + rounding_offset());
    } else {
      machine_->engine.multiply(
          queries,
          gemm::Matrix{scores.data + turned_offset() + span.begin, queries.columns, padded.columns, stride_},
          padded);
    }
    if (!(op_.softcap > 0)) return;
    for (const Stage& stage : {Stage{Operation::affine, scale_ / op_.softcap}, Stage{Operation::tanh}})
      machine_->kernels.stages[static_cast<std::size_t>(stage.operation)](
          {&stage, scores.rows, scores.columns, scores.data, scores.data, stride_, nullptr, 0, false});
  }

  void zero_nan_rows(const SoftmaxJob& job) const {
    for (Index row = 0; row < job.rows; ++row) {
      if (!std::isnan(job.factors[row]) || (op_.nan_weights != op::NanWeights::zero && !hides_all(job, row)))
        continue;
      std::fill_n(job.to + row * job.stride, job.length, 0.0F);
      job.factors[row] = 0;
    }
  }

  static bool hides_all(const SoftmaxJob& job, Index row) {
    if (job.mask == nullptr) return false;
    const float* mask = job.mask + row * job.mask_stride;
    return std::count(mask, mask + job.length, -infinity) == job.length;
  }

  Index mask_step() const { return mask_strides_[by_heads_ ? 1 : 2]; }
  Index mask_start(const Block& block) const {
    return block.sample * mask_strides_[0] + block.head * mask_strides_[1] + block.row * mask_strides_[2];
  }

  const float* build_mask(const Frame& frame, const Block& block, Range span, float* mask) const {
    const SampleKeys keys = cache_.of(frame, block.sample);
    for (Index query = 0; query < block.count; ++query) {
      const KeyRange seen = seen_by(keys, block, query);
      const Index begin = std::clamp(seen.begin, span.begin, span.end),
                  count = std::max<Index>(seen.end - begin, 0);
      const Index start = mask_start(block) + query * mask_step() + begin;
      float* const to = std::fill_n(mask + query * stride_, begin - span.begin, -infinity);
      if (has_flags_) {
        const std::uint8_t* flags = frame.operand<std::uint8_t>(3) + start;
        for (Index key = 0; key < count; ++key) to[key] = flags[key] != 0 ? 0 : -infinity;
      } else if (has_mask_) {
        std::copy_n(frame.operand(3) + start, count, to);
      } else {
        std::fill_n(to, count, 0.0F);
      }
      std::fill_n(to + count, span.end - begin - count, -infinity);
    }
    return mask;
  }

  op::Attention op_;
  const Machine* machine_;
  Heads queries_, results_;
  KeysAndValues cache_;
  std::array<Index, 3> mask_strides_{};
  bool has_mask_, has_flags_;
  /// Keys past the mask's end take no part.
  Index mask_length_;
  float scale_;
  Index stride_, group_;
  bool by_heads_;
  Index block_, all_queries_, tasks_;
  std::optional<RoundedAttentionProducts> rounding_;
};

template <Attends Op>
MaybeRoutine prepare(const Op& op, const Request& request) {
  const std::optional<AttentionForm> form = form_of(op, request);
  if (!form) return {};
  return FusedAttention(form->op, request, form->fills_present).completing(form->outline(request));
}

}  // namespace graft::detail::fast
