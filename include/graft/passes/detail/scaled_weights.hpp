#pragma once

// Weights times a factor for each channel, whether they are constant or computed.

#include <graft/ops/arithmetic.hpp>
#include <graft/ops/shape.hpp>
#include <graft/passes/detail/channels.hpp>
#include <graft/rewrite/rewriter.hpp>

namespace graft::passes::detail {

/// A constant that takes the place of `old`. No node for no tensor.
inline Node successor(Node old, const Tensor& value, Rewriter& rewriter) {
  if (!value) return {};
  // Folding into ones or zeros gives back the root's own constant, which keeps its name and stays in the
  // file.
  for (const Node operand : rewriter.root().inputs()) {
    if (operand.is<Constant>() && *operand.as<Constant>() == value) return operand;
  }
  const Node node = rewriter.constant(value);
  if (old && old.use_count() == 1) node.set_name(old.name());
  return node;
}

/// A factor for each element of the weights' leading axes, which is the same along all the others.
struct LeadingFactors {
  Extents extents;
  Channels values;
};

/// The first sizes of `shape` that multiply to `count`, if there are such.
inline std::optional<Extents> leading_extents(const Shape& shape, std::size_t count) {
  Extents extents;
  for (const Dim& dim : shape.dims()) {
    if (!dim.is_constant()) break;
    extents.push_back(*dim.constant());
    if (element_count(extents) == count) return extents;
  }
  return std::nullopt;
}

/// `weights` times the factors. Constants are folded, and the product goes before any Reshape that it can,
/// where it meets what makes the weights. No node if a value would leave the type's range.
inline Node times_factors(Node weights, LeadingFactors factors, Rewriter& rewriter, int most_reshapes = 8) {
  const std::size_t count = factors.values.size();
  // More than one where the factors are broadcast over an axis before theirs.
  const Dim repeats = product(std::span(weights.shape().dims()).first(factors.extents.size())) /
                      static_cast<std::int64_t>(count);
  if (const auto constant = weights.as<Constant>())
    return successor(weights,
                     scaled_weights(*constant, static_cast<std::size_t>(*repeats.constant()), factors.values),
                     rewriter);
  if (weights.is<op::Reshape>() && repeats.is(1) && most_reshapes > 0) {
    if (const auto extents = leading_extents(weights.input(0).shape(), count)) {
      const Node scaled =
          times_factors(weights.input(0), {*extents, std::move(factors.values)}, rewriter, most_reshapes - 1);
      return scaled ? rewriter.call_like(weights, std::array{scaled, weights.input(1)}) : scaled;
    }
  }
  factors.extents.resize(weights.shape().rank(), 1);
  const Tensor factor = channel_tensor(weights.element_type(), factors.extents, factors.values);
  return factor ? rewriter.call<op::Mul>(weights, factor) : Node();
}

}  // namespace graft::passes::detail
