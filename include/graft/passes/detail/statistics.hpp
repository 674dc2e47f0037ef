#pragma once

// The reductions and roots that normalisations are spelled with.

#include <algorithm>
#include <graft/ops/math.hpp>
#include <graft/ops/reduction.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <graft/pattern.hpp>

namespace graft::passes::detail {

/// A reduction that keeps its dimensions, so that the result lines up with the operand again.
template <FixedString Name, class Reduction>
constexpr auto statistic(const auto& operand) {
  return bind<Name>(call<Reduction>(operand, constant<>).where(has_attribute(&Reduction::keepdims, true)));
}

constexpr auto square_root_of(const auto& operand) {
  return either(call<op::Sqrt>(operand), call<op::Pow>(operand, 0.5));
}

/// A reduction's axes in ascending order, counted from the front if the rank is known.
inline Extents sorted_axes_of(Node reduction) {
  Extents axes = known_integers(reduction.input(1)).value_or(Extents());
  const auto rank = std::ssize(reduction.input(0).shape().dims());
  for (std::int64_t& axis : axes) axis += axis < 0 ? rank : 0;
  std::sort(axes.begin(), axes.end());
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return axes;
}

}  // namespace graft::passes::detail
