#pragma once

#include <graft/eval/movement.hpp>
#include <graft/runtime/detail/routines/copies.hpp>

namespace graft::detail::fast {

/// Writes a Pad's result from start to end. The axes after the last padded one are copied as a whole.
class Padding {
 public:
  /// An omitted filler has `zero` in each of its bytes.
  Padding(op::PadMode mode, const Request& request, std::byte zero)
      : width_(request[0].width()), zero_(zero) {
    const Extents& sizes = request[0].extents;
    const Extents pads = integers(request[1].constant.aligned());
    const auto padded = distinct_axes(
        request[3] ? integers(request[3].constant.aligned()) : first_axes(sizes.size()), sizes.size());
    const Extents from = row_major_strides(sizes), to = row_major_strides(request.result().extents);
    for (std::size_t axis = 0; axis < sizes.size(); ++axis)
      axes_.push_back({from[axis] * width_, to[axis] * width_, {{0, sizes[axis]}}});
    std::size_t used = 0;
    for (std::size_t i = 0; i < padded.size(); ++i) {
      const Index before = pads.at(i), after = pads.at(padded.size() + i);
      if (before == 0 && after == 0) continue;
      axes_[padded[i]].runs = runs_of(sizes[padded[i]], before, after, mode);
      used = std::max(used, padded[i] + 1);
    }
    axes_.resize(used);
  }

  bool changes_nothing() const { return axes_.empty(); }

  void operator()(const Frame& frame) const {
    const std::byte* filler = frame.operand<std::byte>(2);
    const auto is_zero = [&](std::byte byte) { return byte == zero_; };
    if (filler != nullptr && std::all_of(filler, filler + width_, is_zero)) filler = nullptr;
    write(0, frame.operand<std::byte>(0), frame.result<std::byte>(), filler);
  }

 private:
  /// Slices of the operand that follow each other, or with a `first` of -1, slices of the filler.
  struct Run {
    Index first, count;
  };

  struct Axis {
    Index from_stride = 0, to_stride = 0;
    std::vector<Run> runs = {};
  };

  /// As in `padded_indices`, but what is kept of the axis takes one step, however long it is.
  static std::vector<Run> runs_of(Index size, Index before, Index after, op::PadMode mode) {
    const Index first = std::max<Index>(-before, 0), kept = size - first + std::min<Index>(after, 0);
    const Index end = size + after - first;
    std::vector<Run> runs;
    Index expected = -2;
    for (Index position = -before - first; position < end;) {
      const Index place = padded_index(position, kept, mode), index = place < 0 ? place : first + place;
      const Index count = position == 0 && kept > 0 ? kept : 1;
      if (index != expected) runs.push_back({index, 0});
      runs.back().count += count;
      expected = index < 0 ? index : index + count;
      position += count;
    }
    return runs;
  }

  void write(std::size_t level, const std::byte* from, std::byte* to, const std::byte* filler) const {
    const Axis& axis = axes_[level];
    for (const auto [first, count] : axis.runs) {
      const Index bytes = count * axis.to_stride;
      if (first < 0 && filler == nullptr) {
        std::fill_n(to, bytes, zero_);
      } else if (first < 0) {
        for (Index at = 0; at < bytes; at += width_) copy_run(to + at, filler, width_);
      } else if (level + 1 == axes_.size()) {
        copy_run(to, from + first * axis.from_stride, bytes);
      } else {
        for (Index i = 0; i < count; ++i)
          write(level + 1, from + (first + i) * axis.from_stride, to + i * axis.to_stride, filler);
      }
      to += bytes;
    }
  }

  Index width_;
  std::byte zero_;
  std::vector<Axis> axes_;
};

inline MaybeRoutine prepare_padding(op::PadMode mode, const Request& request, std::byte zero) {
  if (!has_usual_width(request[0]) || !request[1].constant || (request[3] && !request[3].constant) ||
      (request[2] && request[2].byte_count() != request[0].width()))
    return {};
  // Preparing takes a step for each place in the padding.
  const Extents pads = integers(request[1].constant.aligned());
  if (std::any_of(pads.begin(), pads.end(),
                  [](Index pad) { return pad > 1 << 20 || pad < -(Index{1} << 60); }))
    return {};
  const Padding padding(mode, request, zero);
  return padding.changes_nothing() ? prepare_view() : Routine{"copy", padding};
}

inline MaybeRoutine prepare(const op::Pad& op, const Request& request) {
  return prepare_padding(op.mode, request, {});
}

}  // namespace graft::detail::fast
