#pragma once

// How to give a value another shape with one call whose other operand is constant.

#include <graft/ir/builder.hpp>
#include <graft/ops/shape.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <optional>

namespace graft::passes::detail {

/// A Reshape's constant target that turns `from` into `to`, with 0 for a size that stays on its axis and -1
/// for one other. Beside a size of zero a -1 is ambiguous, so the two meet only if `never_empty`.
inline std::optional<Extents> constant_target(const Shape& from, const Shape& to, bool never_empty) {
  if (!to.has_rank()) return std::nullopt;
  Extents target;
  for (const Dim& size : to.dims()) {
    if (size.is(0)) return std::nullopt;
    const bool stays = equal(size, from[std::ssize(target)]) == Truth::yes;
    target.push_back(size.constant().value_or(stays ? 0 : -1));
  }
  const auto remainders = std::count(target.begin(), target.end(), -1);
  const bool copies = std::find(target.begin(), target.end(), 0) != target.end();
  if (remainders > 1 || (remainders == 1 && copies && !never_empty)) return std::nullopt;
  return target;
}

/// The axes of size 1 in `longer` without which it is `shorter`, if there are such.
inline std::optional<Extents> extra_ones(const Shape& shorter, const Shape& longer) {
  if (!shorter.has_rank() || !longer.has_rank() || shorter.rank() >= longer.rank()) return std::nullopt;
  Extents axes;
  std::int64_t next = 0;
  for (std::int64_t axis = 0; axis < std::ssize(longer.dims()); ++axis) {
    if (equal(longer[axis], shorter[next]) == Truth::yes) {
      ++next;
    } else if (longer[axis].is(1)) {
      axes.push_back(axis);
    } else {
      return std::nullopt;
    }
  }
  return next == std::ssize(shorter.dims()) ? std::optional(axes) : std::nullopt;
}

/// Whether a Reshape may get a real 0 beside its -1. ONNX rules that out, but ONNX Runtime goes by the other
/// sizes, where without `allowzero` it fails.
inline bool may_have_real_zero(Node call, const std::vector<Dim>& target) {
  return call.as<op::Reshape>()->allowzero && std::any_of(target.begin(), target.end(), [](const Dim& entry) {
           return equal(entry, 0) != Truth::no;
         });
}

/// Whether the call is a Reshape with a -1 that stands for a constant size. It then fails on an empty tensor,
/// so whatever replaces it need not cope with one.
inline bool refuses_empty(Node call) {
  const auto target = call.is<op::Reshape>() ? known_values(call.input(1)) : std::nullopt;
  if (!target || may_have_real_zero(call, *target)) return false;
  for (std::size_t axis = 0; axis < target->size(); ++axis) {
    if ((*target)[axis].is(-1) && call.shape()[static_cast<std::int64_t>(axis)].is_constant()) return true;
  }
  return false;
}

/// `x` under `shape`, which has as many elements. Empty if no constant operand can say that shape.
inline Node reshaped_by_constant(Builder& builder, Node x, const Shape& shape, bool never_empty = false) {
  if (equal(x.shape(), shape) == Truth::yes) return x;
  if (!shape.is_static()) {
    if (const auto axes = extra_ones(x.shape(), shape))
      return builder.call<op::Unsqueeze>(x, Tensor::list(*axes));
    if (const auto axes = extra_ones(shape, x.shape()))
      return builder.call<op::Squeeze>(x, Tensor::list(*axes));
  }
  const auto target = constant_target(x.shape(), shape, never_empty);
  return target ? Node(builder.call<op::Reshape>(x, Tensor::list(*target))) : Node();
}

}  // namespace graft::passes::detail
