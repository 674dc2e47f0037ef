#pragma once

#include <graft/runtime/detail/routines/elementwise.hpp>

namespace graft::detail::fast {

/// A Linear's stages. Its kernel does the first one in registers if that is a clamp, and a product can also
/// add to a result that has taken the place of the addend.
class Finishing {
 public:
  Finishing(const auto& op, const Request& request, bool can_accumulate = false)
      : chain_(op.stages, walk_of(request), request) {
    if (op.stages.empty()) return;
    first_ = op.stages.front();
    only_clamps_ = first_.operation == Operation::copy;
    if (can_accumulate && first_.operation == Operation::add &&
        request[first_.operand].size() == request.result().size())
      addend_ = first_.operand;
  }

  std::optional<std::size_t> addend() const { return addend_; }
  bool accumulates(const Frame& frame) const { return addend_ && frame.operand(*addend_) == frame.result(); }

  /// What the kernel is to clamp to.
  Bounds bounds(const Frame& frame) const { return skipped(frame) != 0 ? first_.bounds : Bounds(); }
  bool has_more(const Frame& frame) const { return chain_.size() > skipped(frame); }

  /// The block lies in the result, unless its `corner` is given.
  void finish(const Frame& frame, Range pixels, Range filters, float* corner = nullptr) const {
    if (!has_more(frame)) return;
    if (corner == nullptr) corner = frame.result() + chain_.offset(0, pixels.begin, filters.begin);
    chain_.apply(frame, corner, corner, 0, pixels, filters, skipped(frame));
  }

 private:
  std::size_t skipped(const Frame& frame) const { return only_clamps_ || accumulates(frame) ? 1 : 0; }

  static Walk walk_of(const Request& request) {
    const Index size = request.result().size(), filters = request.result().extents.back();
    std::vector<Extents> strides;
    strides.reserve(request.operands.size() + 1);
    for (const Value& operand : request.operands)
      strides.push_back({operand.size() == size ? filters : 0, operand.size() > 1 ? 1 : 0});
    strides.push_back({filters, 1});
    return {{size / filters, filters}, strides, false};
  }

  Chain chain_;
  Stage first_;
  bool only_clamps_ = false;
  std::optional<std::size_t> addend_;
};

}  // namespace graft::detail::fast
