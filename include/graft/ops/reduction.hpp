#pragma once

#include <array>
#include <graft/ops/axis_move.hpp>
#include <graft/ops/detail/values.hpp>
#include <string_view>

namespace graft {
namespace detail::ops {

/// For each axis, whether it is reduced. No axes mean all.
inline std::vector<char> reduced_axes(std::span<const std::int64_t> axes, std::size_t rank) {
  std::vector<char> reduced(rank, axes.empty() ? 1 : 0);
  for (const std::int64_t axis : axes) reduced[normalize_axis(axis, rank)] = 1;
  return reduced;
}

inline Shape reduced_shape(const Shape& shape, std::span<const std::int64_t> axes, bool keepdims) {
  if (!shape.has_rank()) return axes.empty() && !keepdims ? Shape() : shape;
  const std::vector<char> reduced = reduced_axes(axes, shape.rank());
  std::vector<Dim> dims;
  for (std::size_t axis = 0; axis < reduced.size(); ++axis) {
    if (reduced[axis] == 0 || keepdims) dims.push_back(reduced[axis] == 0 ? shape.dims()[axis] : 1);
  }
  return dims;
}

inline Type infer_reduction(Operands x, bool keepdims, bool noop_with_empty_axes) {
  require_integers(x[1], "the axes");
  const Shape& shape = x[0].shape();
  if (const auto axes = x[1] ? known_integers(x[1]) : Extents()) {
    if (axes->empty() && noop_with_empty_axes) return x[0].type().without_values();
    return {x[0].element_type(), reduced_shape(shape, *axes, keepdims)};
  }
  if (keepdims) return type_of_same_rank(x[0]);
  const bool one_goes = x[1].shape().element_count().is(1) && !shape.dims().empty();
  return {x[0].element_type(), one_goes ? Shape::of_rank(shape.rank() - 1) : Shape::unranked()};
}

/// Exporters count a tensor's elements as the product of its sizes.
inline Type with_product_of(const Type& result, Node operand) {
  const auto values = result.shape().element_count().is(1) ? values_to_follow(operand, result) : std::nullopt;
  return values ? with_known_values(result, {product(*values)}) : result;
}

}  // namespace detail::ops

namespace op {

/// How a reduction combines elements.
enum class Reducer : std::uint8_t { mean, sum, max, min, product, l2, l1, sum_square, log_sum, log_sum_exp };

/// Combines the elements along the listed axes, or along all axes if none are listed. The minimum of booleans
/// is "all", and their maximum is "any".
template <Reducer Kind>
struct Reduce {
  static constexpr std::string_view name = std::array{"ReduceMean",     "ReduceSum",       "ReduceMax",
                                                      "ReduceMin",      "ReduceProd",      "ReduceL2",
                                                      "ReduceL1",       "ReduceSumSquare", "ReduceLogSum",
                                                      "ReduceLogSumExp"}[static_cast<std::size_t>(Kind)];
  static constexpr Arity arity{1, 2};

  /// Whether a reduced axis stays, with a size of 1.
  bool keepdims = true;
  /// Whether it reduces no axis, rather than all, if none are listed.
  bool noop_with_empty_axes = false;

  static void attributes(auto& self, auto& visit) {
    visit("keepdims", self.keepdims);
    visit("noop_with_empty_axes", self.noop_with_empty_axes);
  }

  Type infer(Operands x) const {
    const Type result = detail::ops::infer_reduction(x, keepdims, noop_with_empty_axes);
    return Kind == Reducer::product ? detail::ops::with_product_of(result, x[0]) : result;
  }
  bool move_axes(AxisMove& change) const {
    return change.move_listed(1) && (keepdims || change.can_drop(*known_integers(change.operands()[1])));
  }
};

/// `(x, [axes]) -> y`: The mean.
using ReduceMean = Reduce<Reducer::mean>;
/// `(x, [axes]) -> y`: The sum.
using ReduceSum = Reduce<Reducer::sum>;
/// `(x, [axes]) -> y`: The largest element.
using ReduceMax = Reduce<Reducer::max>;
/// `(x, [axes]) -> y`: The smallest element.
using ReduceMin = Reduce<Reducer::min>;
/// `(x, [axes]) -> y`: The product.
using ReduceProd = Reduce<Reducer::product>;
/// `(x, [axes]) -> y`: sqrt(sum(x * x))
using ReduceL2 = Reduce<Reducer::l2>;
/// `(x, [axes]) -> y`: sum(abs(x))
using ReduceL1 = Reduce<Reducer::l1>;
/// `(x, [axes]) -> y`: sum(x * x)
using ReduceSumSquare = Reduce<Reducer::sum_square>;
/// `(x, [axes]) -> y`: log(sum(x))
using ReduceLogSum = Reduce<Reducer::log_sum>;
/// `(x, [axes]) -> y`: log(sum(exp(x)))
using ReduceLogSumExp = Reduce<Reducer::log_sum_exp>;

/// Searches along `axis`, and gives i64 indices.
template <Reducer Kind>
  requires(Kind == Reducer::max || Kind == Reducer::min)
struct ArgReduce {
  static constexpr std::string_view name = Kind == Reducer::max ? "ArgMax" : "ArgMin";
  static constexpr Arity arity{1};

  std::int64_t axis = 0;
  /// Whether a reduced axis stays, with a size of 1.
  bool keepdims = true;
  /// Whether the last of equal elements wins, rather than the first.
  bool select_last_index = false;

  static void attributes(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("keepdims", self.keepdims);
    visit("select_last_index", self.select_last_index);
  }

  Type infer(Operands x) const {
    return {ElementType::i64, detail::ops::reduced_shape(x[0].shape(), std::span(&axis, 1), keepdims)};
  }
  bool move_axes(AxisMove& change) { return (keepdims || change.can_drop({axis})) && change.move(axis); }
};

/// `(x) -> indices`: The index of the largest element.
using ArgMax = ArgReduce<Reducer::max>;
/// `(x) -> indices`: The index of the smallest element.
using ArgMin = ArgReduce<Reducer::min>;

/// This header's node types. The list may grow.
using ReductionOps = TypeList<ReduceMean, ReduceSum, ReduceMax, ReduceMin, ReduceProd, ReduceL2, ReduceL1,
                              ReduceSumSquare, ReduceLogSum, ReduceLogSumExp, ArgMax, ArgMin>;

}  // namespace op
}  // namespace graft
