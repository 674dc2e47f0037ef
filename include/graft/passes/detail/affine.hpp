#pragma once

// Moving a scale and a shift for each channel into the layer before them.

#include <graft/ops/channels_last.hpp>
#include <graft/ops/circle.hpp>
#include <graft/ops/matrix.hpp>
#include <graft/ops/normalization.hpp>
#include <graft/passes/detail/channels.hpp>
#include <graft/passes/detail/queries.hpp>
#include <graft/pattern/expressions.hpp>
#include <graft/pattern/predicates.hpp>
#include <graft/rewrite/rewriter.hpp>

namespace graft::passes::detail {

/// y * scale + shift. An empty list leaves that part out.
struct Affine {
  Channels scale;
  Channels shift;
};

/// With another user a layer would have to be computed twice, and with one in a loop's body in every round.
inline constexpr auto used_once_beside_it =
    used_once && predicate("a user in the same graph",
                           [](Node layer) { return layer.users().front().user.graph() == layer.graph(); });

template <class... Ops>
inline constexpr auto sole_layer = bind<"layer">(call<Ops...>(rest<>).where(used_once_beside_it && is_float));

/// Any layer that takes a bias, or one of the `Others`.
template <class... Others>
inline constexpr auto linear_layer =
    sole_layer<op::Conv, op::ConvTranspose, op::ChannelsLastConv, op::ChannelsLastDepthwiseConv,
               op::ChannelsLastConvTranspose, op::Gemm, op::FullyConnected, op::LayerNormalization,
               op::InstanceNormalization, op::circle::InstanceNorm, Others...>;

/// A convolution, dense layer or normalisation: `layer(x, weights, bias?)`, linear in weights and bias.
class LinearLayer {
 public:
  explicit LinearLayer(Node call) : call_(call) {
    const auto axis = first_trailing_axis();
    if (!axis || !call.shape().has_rank()) return;
    first_axis_ = normalize_axis(*axis, call.shape().rank());
    end_axis_ = call.shape().rank();
  }

  /// What an operand of the call after this one holds for each of its channels.
  std::optional<Channels> channels_of(Node operand) const {
    return per_channel(operand, call_.shape(), first_axis_, end_axis_);
  }

  /// Replaces the rewriter's root with this layer followed by `affine`.
  bool absorb(const Affine& affine, Rewriter& rewriter) const {
    std::vector operands{call_.input(0), call_.input(1)};
    if (!affine.scale.empty()) {
      const Tensor weights = weights_times(affine.scale);
      if (!weights)
        return rewriter.decline("the weights are not constant, or would leave the range of ",
                                call_.element_type());
      operands[1] = successor(call_.input(1), weights, rewriter);
    }
    if (call_.input(2) || !affine.shift.empty()) {
      const Tensor bias = bias_after(affine);
      if (!bias)
        return rewriter.decline("the bias is not one constant for each channel, or would not be finite");
      operands.push_back(successor(call_.input(2), bias, rewriter));
    }
    if (const auto gemm = call_.as<op::Gemm>()) {
      return rewriter.replace(
          rewriter.call(op::Gemm{gemm->alpha, 1, gemm->trans_a, gemm->trans_b}, operands));
    }
    return rewriter.replace(rewriter.call_like(call_, operands));
  }

 private:
  /// Nothing if the channels are on axis 1, and not from some axis to the end.
  std::optional<std::int64_t> first_trailing_axis() const {
    if (const auto norm = call_.as<op::LayerNormalization>()) return norm->axis;
    if (const auto norm = call_.as<op::RMSNormalization>()) return norm->axis;
    if (is_call_of<op::Conv, op::ConvTranspose, op::Gemm, op::InstanceNormalization>(call_))
      return std::nullopt;
    return -1;
  }

  /// A bias or a normalisation's scale, which some layers broadcast and others read as a list.
  std::optional<Channels> own_channels(Node operand, std::size_t count) const {
    const bool broadcasts = is_call_of<op::Gemm, op::LayerNormalization, op::RMSNormalization>(call_);
    return broadcasts ? channels_of(operand) : listed_channels(operand, count);
  }

  static Node successor(Node old, const Tensor& value, Rewriter& rewriter) {
    // Folding into ones or zeros gives back the root's own constant, which keeps its name and stays in the
    // file.
    for (const Node operand : rewriter.root().inputs()) {
      if (operand.is<Constant>() && *operand.as<Constant>() == value) return operand;
    }
    const Node node = rewriter.constant(value);
    if (old && old.use_count() == 1) node.set_name(old.name());
    return node;
  }

  Extents channel_extents() const {
    Extents extents;
    for (std::size_t axis = first_axis_; axis < end_axis_; ++axis)
      extents.push_back(*call_.shape().dims()[axis].constant());
    return extents;
  }

  Tensor weights_times(const Channels& scale) const {
    const auto weights = call_.input(1).as<Constant>();
    if (!weights) return {};
    if (is_call_of<op::LayerNormalization, op::RMSNormalization, op::InstanceNormalization,
                   op::circle::InstanceNorm>(call_)) {
      const auto old = own_channels(weights, scale.size());
      const Tensor whole = old ? channel_tensor(call_.element_type(), channel_extents(), *old) : Tensor();
      return whole ? scaled_weights(whole, {}, scale) : whole;
    }
    if (call_.is<op::ChannelsLastDepthwiseConv>())
      return scaled_weights(*weights, {1, weights->size() / scale.size()}, scale);
    const auto rows = static_cast<std::size_t>(weights->extents().at(0));
    if (const auto transposed = call_.as<op::ConvTranspose>()) {
      const auto groups = static_cast<std::size_t>(transposed->group);
      return scaled_weights(*weights, {groups, rows / groups}, scale);
    }
    const auto gemm = call_.as<op::Gemm>();
    return scaled_weights(*weights, {1, gemm && !gemm->trans_b ? rows : 1}, scale);
  }

  Tensor bias_after(const Affine& affine) const {
    const std::size_t count = std::max(affine.scale.size(), affine.shift.size());
    const Node old = call_.input(2);
    std::optional<Channels> bias = old ? own_channels(old, count) : Channels(count);
    if (!bias) return {};
    const double beta = call_.is<op::Gemm>() ? call_.as<op::Gemm>()->beta : 1;
    for (std::size_t i = 0; i < count; ++i) {
      (*bias)[i] = (*bias)[i] * beta * (affine.scale.empty() ? 1 : affine.scale[i]) +
                   (affine.shift.empty() ? 0 : affine.shift[i]);
    }
    return channel_tensor(call_.element_type(), channel_extents(), *bias);
  }

  Node call_;
  std::size_t first_axis_ = 1;
  std::size_t end_axis_ = 2;
};

}  // namespace graft::passes::detail
