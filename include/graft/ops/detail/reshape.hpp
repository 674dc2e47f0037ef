#pragma once

// What a Reshape's target means: 0 copies the operand's size on that axis, and -1 takes what is left.

#include <algorithm>
#include <graft/ops/detail/values.hpp>

namespace graft::detail::ops {

class ReshapeTarget {
 public:
  ReshapeTarget(const Shape& input, std::vector<Dim> target, bool allowzero)
      : input_(input), target_(std::move(target)), allowzero_(allowzero) {
    for (std::size_t axis = 0; axis < target_.size(); ++axis) {
      if (at_most(target_[axis], -2) == Truth::yes || (target_[axis].is(-1) && remainder_axis_)) refuse();
      if (copies(axis) && lacks(axis)) refuse();
      if (target_[axis].is(-1)) remainder_axis_ = axis;
    }
  }

  Shape result() const {
    std::vector<Dim> dims(target_.size());
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      if (copies(axis)) dims[axis] = input_size(axis);
      if (is_literal(axis)) dims[axis] = target_[axis];
    }
    if (remainder_axis_) dims[*remainder_axis_] = remainder(dims);
    const Dim count = product(dims);
    if (!remainder_axis_ && equal(count, input_.element_count()) == Truth::no) refuse();
    return dims;
  }

 private:
  [[noreturn]] void refuse() const { fail("shape ", input_, " cannot be reshaped to ", Shape(target_)); }

  Dim input_size(std::size_t axis) const { return input_[static_cast<std::int64_t>(axis)]; }
  bool lacks(std::size_t axis) const { return input_.has_rank() && axis >= input_.rank(); }
  bool copies(std::size_t axis) const { return !allowzero_ && target_[axis].is(0); }

  /// Whether the entry is the size itself. A symbolic one might turn out to be -1 or 0.
  bool is_literal(std::size_t axis) const {
    const Dim& entry = target_[axis];
    if (entry.is_unknown() || copies(axis)) return false;
    if (entry.is_constant()) return !entry.is(-1);
    const std::vector<Dim>& sizes = input_.dims();
    if (!is_nonnegative(entry) && std::find(sizes.begin(), sizes.end(), entry) == sizes.end()) return false;
    return allowzero_ || lacks(axis) || zero_changes_nothing(axis);
  }

  bool zero_changes_nothing(std::size_t axis) const {
    const Dim& entry = target_[axis];
    const Dim copied = input_size(axis);
    if (entry == copied || at_most(1, entry) == Truth::yes) return true;
    // The size that a zero would copy is then zero as well.
    if (divides(entry, copied) || (entry / copied).is_constant()) return true;
    // The operand is then empty, so copying any other size fails, unless a second entry is zero too.
    for (std::size_t other = 0; other < target_.size(); ++other) {
      if (other != axis && at_most(1, copies(other) ? input_size(other) : target_[other]) != Truth::yes)
        return false;
    }
    return !remainder_axis_ && divides(entry, input_.element_count());
  }

  /// The size that -1 stands for. Copied axes cancel, so they need not be known.
  Dim remainder(const std::vector<Dim>& dims) const {
    Dim available = input_.has_rank() ? Dim(1) : Dim();
    Dim taken = 1;
    for (std::size_t axis = 0; axis < input_.dims().size(); ++axis) {
      if (axis >= dims.size() || !copies(axis)) available = available * input_size(axis);
    }
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      if (axis != remainder_axis_ && !copies(axis)) taken = taken * dims[axis];
    }
    if (taken.is(0) || (available.is_constant() && taken.is_constant() && !divides(taken, available)))
      refuse();
    return available / taken;
  }

  const Shape& input_;
  std::vector<Dim> target_;
  bool allowzero_;
  std::optional<std::size_t> remainder_axis_;
};

}  // namespace graft::detail::ops
