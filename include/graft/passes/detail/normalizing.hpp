#pragma once

// The parts that spelled-out normalisations share, and the nodes that they become.

#include <graft/ops/circle.hpp>
#include <graft/ops/conversion.hpp>
#include <graft/ops/math.hpp>
#include <graft/ops/normalization.hpp>
#include <graft/ops/reduction.hpp>
#include <graft/ops/shape.hpp>
#include <graft/passes/detail/channels.hpp>
#include <graft/passes/detail/statistics.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes::detail {

// What is squared is left to the callbacks, since every spelling of the root would repeat it.
inline constexpr auto mean_square = statistic<"variance", op::ReduceMean>(any<>);
inline constexpr auto radicand = mean_square + constant<"epsilon">;
inline constexpr auto root_deviation = call<op::Sqrt>(radicand);
inline constexpr auto inverse_deviation =
    either(call<op::Rsqrt>(radicand), call<op::Reciprocal>(root_deviation), 1 / root_deviation,
           call<op::Pow>(radicand, -0.5));

constexpr auto over_deviation(const auto& x) {
  return either(x / square_root_of(radicand), x * inverse_deviation);
}

/// What the node is the square of, or no node.
inline Node base_of_square(Node node) {
  if (node.is<op::Mul>()) return node.input(0) == node.input(1) ? node.input(0) : Node();
  const auto exponent = node.is<op::Pow>() ? node.input(1).as<Constant>() : Constant();
  return exponent && is_one_number_for(exponent, node.input(0)) && exponent->at(0) == 2 ? node.input(0)
                                                                                        : Node();
}

inline bool is_squared_difference(Node node, Node a, Node b) {
  const Node difference = node.is<op::SquaredDifference>() ? node : base_of_square(node);
  if (difference != node && !difference.is<op::Sub>()) return false;
  const std::array operands{difference.input(0), difference.input(1)};
  return operands == std::array{a, b} || operands == std::array{b, a};
}

/// The axes that a mean runs over, counted from 0 and in order. Empty if they are not known.
inline Extents axes_of_mean(Node mean) {
  return mean.input(0).shape().has_rank() ? sorted_axes_of(mean) : Extents();
}

/// How many axes a mean runs over, if they are the last ones; otherwise zero.
inline std::size_t trailing_axes_of(Node mean) {
  const Extents axes = axes_of_mean(mean);
  return !axes.empty() && axes[0] + std::ssize(axes) == std::ssize(mean.shape().dims()) ? axes.size() : 0;
}

/// Replaces the root with a Norm over the last `count` axes of x, with a scale of ones.
template <class Norm>
bool normalize_last_axes(Node x, std::size_t count, Constant epsilon, Rewriter& rewriter) {
  if (!is_one_number_for(epsilon, x) || epsilon->at(0) < 0)
    return rewriter.decline("epsilon is not one number, or is negative");
  const std::vector<Dim>& dims = x.shape().dims();
  const auto extents =
      Shape(std::vector(dims.end() - static_cast<std::ptrdiff_t>(count), dims.end())).extents();
  if (!extents || element_count(*extents) == 0 || element_count(*extents) > 1 << 24)
    return rewriter.decline("the normalised sizes of ", x.shape(), " are not static, or do not suit a scale");
  const Norm norm{.axis = -static_cast<std::int64_t>(count), .epsilon = epsilon->at<float>(0)};
  return rewriter.replace(rewriter.call(norm, x, Tensor::filled(x.element_type(), *extents, 1)));
}

/// (x - mean) / sqrt(variance + epsilon) * scale + bias, where the last two may be empty.
struct SpelledNorm {
  Node x;
  Node mean;
  Node variance;
  Constant epsilon;
  Constant scale = {};
  Constant bias = {};
};

enum class Epsilon : std::uint8_t { under_root, after_root };

/// The one axis after the batch that the mean leaves, or zero.
inline std::size_t channel_axis_of(Node mean) {
  const Extents axes = axes_of_mean(mean);
  if (axes.empty() || axes[0] == 0 || axes.size() + 2 != mean.shape().rank()) return 0;
  std::size_t axis = 1;
  while (axis <= axes.size() && axes[axis - 1] == static_cast<std::int64_t>(axis)) ++axis;
  return axis;
}

/// A scale or a bias as a list, which is all `otherwise` if there is none. No tensor if it cannot be one.
inline Tensor channel_list(Constant operand, double otherwise, Node x, std::size_t axis) {
  const std::int64_t count = x.shape().dims()[axis].constant().value_or(0);
  if (count == 0 || count > 1 << 24) return {};
  if (!operand) return Tensor::filled(x.element_type(), {count}, otherwise);
  const auto values = per_channel(operand, x.shape(), axis, axis + 1);
  return values ? channel_tensor(x.element_type(), {count}, *values) : Tensor();
}

/// Whether the node is an image with a fifth axis of size 1, as Keras's GroupNormalization makes it where
/// each channel is a group.
inline bool is_image_in_groups_of_one(Node x) {
  if (!x.is<op::Reshape>() || !x.input(0).shape().has_rank(4)) return false;
  std::vector<Dim> dims = x.input(0).shape().dims();
  dims.emplace_back(1);
  return equal(x.shape(), dims) == Truth::yes;
}

/// No node if the channels are on an axis that no node type has them on.
inline Node instance_norm(Node x, std::size_t axis, float epsilon, const Tensor& scale, const Tensor& bias,
                          Builder& builder) {
  if (axis == 1) return builder.call(op::InstanceNormalization{epsilon}, x, scale, bias);
  const op::circle::InstanceNorm norm{epsilon};
  if (axis == 3 && x.shape().has_rank(4)) return builder.call(norm, x, scale, bias);
  if (axis != 3 || !is_image_in_groups_of_one(x)) return {};
  return builder.call_like(x, std::array<Node, 2>{builder.call(norm, x.input(0), scale, bias), x.input(1)});
}

inline bool fuse_instance_norm(const SpelledNorm& spelled, Epsilon place, Rewriter& rewriter) {
  const auto& [x, mean, variance, epsilon, scale, bias] = spelled;
  if (!is_squared_difference(variance.input(0), x, mean))
    return rewriter.decline(variance, " is not the variance of ", x);
  const std::size_t axis = channel_axis_of(mean);
  if (axis == 0 || axes_of_mean(mean) != axes_of_mean(variance))
    return rewriter.decline("both means must run over all axes but the batch and the channels");
  // A graph built in code may yet be saved in any format.
  if (axis != 1 && rewriter.target().format() != "circle")
    return rewriter.decline("only Circle normalises channels that are not on axis 1");
  if (x.shape().has_rank(3) && !scale && !bias)
    return rewriter.decline("it is more likely a layer normalisation");
  if (!is_one_number_for(epsilon, x) || epsilon->at(0) < 0)
    return rewriter.decline("epsilon is not one number, or is negative");
  const auto added = epsilon->at<float>(0);
  if (place == Epsilon::after_root && !(added > 0 && std::isnormal(added * added)))
    return rewriter.decline("epsilon is not positive, or its square does not fit f32");
  const Tensor scales = channel_list(scale, 1, x, axis);
  const Tensor biases = channel_list(bias, 0, x, axis);
  if (!scales || !biases)
    return rewriter.decline("the scale and the bias are not one number for each channel");
  const Node norm =
      instance_norm(x, axis, place == Epsilon::after_root ? added * added : added, scales, biases, rewriter);
  return norm ? rewriter.replace(norm)
              : rewriter.decline("the channels are on axis ", axis, " of ", x.shape());
}

}  // namespace graft::passes::detail
