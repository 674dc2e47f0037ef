#pragma once

// Rules that take a Reshape or a Transpose across a FakeQuantize, and lay its limits out to match.

#include <graft/ops/reduction.hpp>
#include <graft/passes/detail/grouped_weights.hpp>
#include <graft/passes/detail/quantizer.hpp>
#include <graft/passes/detail/spelling.hpp>
#include <graft/passes/detail/static_moves.hpp>
#include <graft/passes/detail/transposing.hpp>

namespace graft::passes {
namespace detail {

/// The extents that a limit needs once its data has been reshaped. Nothing unless it varies along one axis at
/// most, and the result has an axis that steps through the elements as that one did.
inline std::optional<Extents> limit_extents_after_reshape(const Extents& limit, const Extents& from,
                                                          const Extents& to) {
  const auto count = static_cast<std::int64_t>(element_count(limit));
  if (count == 1) return Extents();
  const auto varying = std::find(limit.begin(), limit.end(), count);
  if (varying == limit.end()) return std::nullopt;
  const std::int64_t before =
      size_between(from, 0, from.size() - static_cast<std::size_t>(limit.end() - varying));
  for (std::size_t axis = 0; axis < to.size(); ++axis) {
    if (to[axis] != count || size_between(to, 0, axis) != before) continue;
    Extents extents(to.size(), 1);
    extents[axis] = count;
    return extents;
  }
  return std::nullopt;
}

/// With dynamic sizes, OpenVINO's CPU plugin refuses to load a FakeQuantize with such a limit.
inline bool varies_on_a_middle_axis(const Shape& limit) {
  for (std::size_t axis = 2; axis + 1 < limit.rank(); ++axis) {
    if (!limit.dims()[axis].is(1)) return true;
  }
  return false;
}

inline bool transpose_limits(Quantizer& quantizer, const Extents& order, Rewriter& rewriter) {
  for (Node* limit : quantizer.limits()) {
    if (!limit->shape().has_rank()) return rewriter.decline("the rank of a limit is not known");
    if (limit->shape().element_count().is(1)) continue;
    *limit = moved_to_order(rewriter, moved_to_rank(rewriter, *limit, order.size()), order);
    if (!quantizer.x.shape().is_static() && varies_on_a_middle_axis(limit->shape()))
      return rewriter.decline("a limit would vary on a middle axis of a dynamic shape");
  }
  return true;
}

}  // namespace detail

struct FakeQuantizeReshapeFusion {
  static constexpr Synopsis synopsis{"Reshape(FakeQuantize(W))",
                                     "FakeQuantize of W, with W and the limits reshaped", Exactness::exact,
                                     "OpenVINO"};
  static constexpr auto pattern =
      call<op::Reshape>(detail::fake_quantize_of(any<>(detail::is_stored)).where(used_once), any<>)
          .where(has_static_shape);

  static bool rewrite(Node reshape, Rewriter& rewriter) {
    if (detail::feeds_grouped_convolution(reshape))
      return rewriter.decline("the weights are a grouped convolution's");
    detail::Quantizer quantizer = detail::Quantizer::of(reshape.input(0));
    const Extents from = *quantizer.x.shape().extents();
    const Extents to = *reshape.shape().extents();
    for (Node* limit : quantizer.limits()) {
      const auto old = limit->shape().extents();
      const auto extents = old ? detail::limit_extents_after_reshape(*old, from, to) : std::nullopt;
      if (!extents)
        return rewriter.decline("a limit of shape ", limit->shape(), " does not survive the Reshape");
      *limit = detail::moved_to_extents(rewriter, *limit, *extents);
    }
    quantizer.x = detail::moved_to_extents(rewriter, quantizer.x, to);
    return quantizer.replace_root(rewriter);
  }
};

struct TransposeFQReduction {
  static constexpr Synopsis synopsis{"A reduction or Squeeze of FakeQuantize(Transpose(x))",
                                     "The same of Transpose(FakeQuantize(x))", Exactness::exact, "OpenVINO"};
  static constexpr auto pattern = call<op::ReduceMean, op::ReduceSum, op::ReduceMax, op::ReduceMin,
                                       op::ReduceProd, op::ReduceL1, op::ReduceL2, op::Squeeze>(
      detail::fake_quantize_of(call<op::Transpose>(any<>(has_static_rank))), constant<>);

  static bool rewrite(Node reduction, Rewriter& rewriter) {
    detail::Quantizer quantizer = detail::Quantizer::of(reduction.input(0));
    const Extents order = detail::axis_order(quantizer.x.as<op::Transpose>());
    if (!detail::transpose_limits(quantizer, detail::undoing(order), rewriter)) return false;
    quantizer.x = quantizer.x.input(0);
    const std::array<Node, 2> operands{rewriter.call(op::Transpose{order}, quantizer.build(rewriter)),
                                       reduction.input(1)};
    const Node result = detail::spelled_like(rewriter.call_like(reduction, operands), reduction);
    // TransposeReduction can then take the Transpose further, in the same sweep.
    return rewriter.replace(rewriter.register_new_node(result));
  }
};

struct PullTransposeThroughFQUp {
  using Inverse = TransposeFQReduction;
  static constexpr Synopsis synopsis{"Transpose(FakeQuantize(x))", "FakeQuantize(Transpose(x))",
                                     Exactness::exact, "OpenVINO"};
  static constexpr auto pattern = call<op::Transpose>(detail::sole_quantizer);

  static bool rewrite(Rewriter& rewriter) {
    detail::Quantizer quantizer = detail::Quantizer::of(rewriter.root().input(0));
    if (!quantizer.x.shape().has_rank()) return rewriter.decline("the rank is not known");
    const Extents order = detail::axis_order(rewriter.root().as<op::Transpose>());
    if (!detail::transpose_limits(quantizer, order, rewriter)) return false;
    quantizer.x = rewriter.register_new_node(detail::moved_to_order(rewriter, quantizer.x, order));
    return quantizer.replace_root(rewriter);
  }
};

}  // namespace graft::passes
