#pragma once

#include <algorithm>
#include <cstring>
#include <graft/ops/inference.hpp>
#include <vector>

namespace graft {

/// A change in the order of the axes of a call's first operand. In `bool move_axes(AxisMove&)`, a node type
/// changes its own fields and says what becomes of its other operands, so that each result of that rank is
/// the old one in the new order. It returns false if it cannot. An elementwise node type needs no such
/// member.
class AxisMove {
 public:
  /// Axis i is to be the old axis `order[i]`.
  AxisMove(Operands operands, Extents order)
      : operands_(operands),
        order_(std::move(order)),
        carried_(operands.size()),
        constants_(operands.size()) {
    carry(0);
  }

  /// The call's, as they are.
  Operands operands() const { return operands_; }
  const Extents& order() const { return order_; }

  /// Changes an axis to its new place. It returns true, so that `move_axes` can end with it.
  bool move(std::int64_t& axis) const {
    const auto from_start = static_cast<std::int64_t>(normalize_axis(axis, order_.size()));
    axis = std::find(order_.begin(), order_.end(), from_start) - order_.begin();
    return true;
  }

  /// This operand gets the new order too, as after broadcasting.
  void carry(std::size_t operand) { carried_.at(operand) = 1; }
  void carry_all() { std::fill(carried_.begin(), carried_.end(), 1); }

  /// This operand lists axes, or by being omitted means those of `otherwise`. False if they are not known, or
  /// none.
  bool move_listed(std::size_t operand, const Extents& otherwise = {}) {
    auto axes = operands_[operand] ? known_integers(operands_[operand]) : otherwise;
    if (!axes || axes->empty()) return false;
    for (std::int64_t& axis : *axes) move(axis);
    const bool is_scalar = operands_[operand] && operands_[operand].shape().has_rank(0);
    set(operand, is_scalar ? Tensor::scalar(axes->front()) : Tensor::list(*axes));
    return true;
  }

  /// This operand has an entry for each axis, perhaps several times over. False unless it is omitted or a
  /// constant.
  bool reorder_entries(std::size_t operand) {
    const auto list = operands_[operand].as<Constant>();
    if (!list || list->size() % order_.size() != 0 || !is_computable(list.element_type()))
      return !operands_[operand];
    const auto width = static_cast<std::size_t>(bit_width(list.element_type()) / 8);
    set(operand, Tensor::generate_bytes(list.element_type(), list->extents(), [&](std::span<std::byte> out) {
          for (std::size_t i = 0, rank = order_.size(); i < list->size(); ++i) {
            const std::size_t source = i - i % rank + static_cast<std::size_t>(order_[i % rank]);
            std::memcpy(&out[i * width], &list->bytes()[source * width], width);
          }
        }));
    return true;
  }

  /// Whether a result that lacks these old axes is the same as before.
  bool can_drop(const Extents& axes) const {
    Extents left = order_;
    for (const std::int64_t axis : axes)
      std::erase(left, static_cast<std::int64_t>(normalize_axis(axis, order_.size())));
    return std::is_sorted(left.begin(), left.end());
  }

  /// This operand becomes a constant.
  void set(std::size_t operand, Tensor value) {
    constants_.resize(std::max(constants_.size(), operand + 1));
    constants_[operand] = std::move(value);
  }

  /// What has been said: whether an operand is carried, and the new constant for each, or no tensor.
  bool carries(std::size_t operand) const { return operand < carried_.size() && carried_[operand] != 0; }
  const std::vector<Tensor>& constants() const { return constants_; }

 private:
  Operands operands_;
  Extents order_;
  std::vector<char> carried_;
  std::vector<Tensor> constants_;
};

}  // namespace graft
