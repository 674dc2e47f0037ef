#pragma once

// Where an attention's keys and values lie, and how the new ones join their past.

#include <graft/runtime/detail/forms/attention.hpp>

namespace graft::detail::fast {

/// Which keys one sample has.
struct SampleKeys {
  Index count;
  /// The position of its first query among them. Queries that are padding stand at the last.
  Index first_position, last_position;

  Index position(Index query) const { return std::min(first_position + query, last_position); }
};

/// The keys are side 0, and the values side 1. If it `fills_present`, they are read from there.
class KeysAndValues {
 public:
  KeysAndValues(const op::Attention& op, const Request& request, bool fills_present)
      : recent_{{{request[1], op.kv_num_heads}, {request[2], op.kv_num_heads}}},
        all_(fills_present ? std::array<Heads, 2>{{{request.results[1], {}}, {request.results[2], {}}}}
                           : recent_),
        samples_(request[0].extents[0]),
        queries_(request[0].extents.end()[-2]),
        past_rows_(request[4] ? request[4].extents[2] : 0),
        has_lengths_(request[6]),
        is_ragged_(request[GroupedAttention::before]),
        fills_present_(fills_present) {}

  Index heads() const { return all_[0].heads; }
  Index length() const { return all_[0].length; }
  Index size(std::size_t side) const { return all_[side].size; }

  SampleKeys of(const Frame& frame, Index sample) const {
    if (!has_lengths_) return {length(), past_rows_, INT64_MAX};
    const Index count = frame.operand<std::int64_t>(6)[sample];
    if (is_ragged_) return {count, earlier(frame, sample), count - 1};
    return {count, count - queries_, INT64_MAX};
  }

  /// Checks the lengths, and makes the present.
  void join(const Frame& frame, Index tasks) const {
    for (Index sample = 0; has_lengths_ && sample < samples_; ++sample) {
      const Index count = frame.operand<std::int64_t>(6)[sample], before = earlier(frame, sample);
      if (count < 0 || count > length()) fail("a length of ", count, " does not fit ", length(), " keys");
      if (before < 0 || before > past_rows_ || before + recent_[0].length > length())
        fail(before, " earlier tokens do not fit a past of ", past_rows_);
    }
    if (!fills_present_) return;
    frame.split(samples_ * heads(), lies_in_place(frame, 0) && queries_ == 1 ? 1 : tasks,
                [&](Range share, Index) {
                  for (Index head = share.begin; head < share.end; ++head) {
                    for (const std::size_t side : {0U, 1U}) fill(frame, side, head / heads(), head % heads());
                  }
                });
  }

  gemm::Matrix<const float> rows(const Frame& frame, std::size_t side, Index sample, Index head,
                                 Range keys) const {
    const Heads layout = layout_of(frame, side);
    const float* start = fills_present_ ? frame.result(1 + side) : frame.operand(1 + side);
    return {start + layout.offset(sample, head, keys.begin), keys.size(), layout.size, layout.row_stride};
  }

 private:
  Index earlier(const Frame& frame, Index sample) const {
    return is_ragged_ ? frame.operand<std::int64_t>(GroupedAttention::before)[sample] : past_rows_;
  }

  bool lies_in_place(const Frame& frame, std::size_t side) const {
    return frame.cache_rows > 0 && fills_present_ && frame.operand(4 + side) == frame.result(1 + side);
  }

  Heads layout_of(const Frame& frame, std::size_t side) const {
    return lies_in_place(frame, side) ? all_[side].with_room(frame.cache_rows) : all_[side];
  }

  /// What the past's spare rows held is never read, and the present's are zeros.
  void fill(const Frame& frame, std::size_t side, Index sample, Index head) const {
    const Heads& recent = recent_[side];
    const Index before = earlier(frame, sample), size = recent.size;
    float* const start = frame.result(1 + side) + layout_of(frame, side).offset(sample, head);
    if (before > 0 && !lies_in_place(frame, side))
      std::copy_n(frame.operand(4 + side) + (sample * heads() + head) * past_rows_ * size, before * size,
                  start);
    float* to = start + before * size;
    for (Index row = 0; row < recent.length; ++row)
      to = std::copy_n(frame.operand(1 + side) + recent.offset(sample, head, row), size, to);
    std::fill(to, start + length() * size, 0.0F);
  }

  std::array<Heads, 2> recent_, all_;
  Index samples_, queries_, past_rows_;
  bool has_lengths_, is_ragged_, fills_present_;
};

}  // namespace graft::detail::fast
