#pragma once

// Moving a scale and a shift for each channel into the layer before them.

#include <graft/ops/channels_last.hpp>
#include <graft/ops/circle.hpp>
#include <graft/ops/matrix.hpp>
#include <graft/ops/normalization.hpp>
#include <graft/passes/detail/queries.hpp>
#include <graft/passes/detail/scaled_weights.hpp>
#include <graft/passes/detail/spelling.hpp>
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

/// Arithmetic that moves to computed weights saves nothing unless they are folded later.
enum class LayerOperands : std::uint8_t { constant, computed_too };

/// A convolution, dense layer or normalisation: `layer(x, weights, bias?)`, linear in weights and bias.
class LinearLayer {
 public:
  explicit LinearLayer(Node call, LayerOperands operands = LayerOperands::constant)
      : call_(call), takes_computed_(operands == LayerOperands::computed_too) {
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
    if (!affine.scale.empty()) operands[1] = weights_times(affine.scale, rewriter);
    if (!operands[1])
      return rewriter.decline("the weights are not constant, or would leave the range of ",
                              call_.element_type());
    if (call_.input(2) || !affine.shift.empty()) operands.push_back(bias_after(affine, rewriter));
    if (!operands.back())
      return rewriter.decline("the bias is not one constant for each channel, or would not be finite");
    if (const auto gemm = call_.as<op::Gemm>()) {
      return rewriter.replace(
          rewriter.call(op::Gemm{gemm->alpha, 1, gemm->trans_a, gemm->trans_b}, operands));
    }
    return rewriter.replace(spelled_like(rewriter.call_like(call_, operands), call_));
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

  Extents channel_extents() const {
    Extents extents;
    for (std::size_t axis = first_axis_; axis < end_axis_; ++axis)
      extents.push_back(*call_.shape().dims()[axis].constant());
    return extents;
  }

  /// Nothing if the factors repeat along an axis whose size is not static.
  std::optional<LeadingFactors> weight_factors(const Channels& scale) const {
    const auto gemm = call_.as<op::Gemm>();
    const auto transposed = call_.as<op::ConvTranspose>();
    const Shape& shape = call_.input(1).shape();
    const std::int64_t count = std::ssize(scale);
    if (!shape.has_rank()) return std::nullopt;
    if (!transposed || transposed->group == 1) {
      const bool filters_are_second = transposed || (gemm && !gemm->trans_b);
      Extents extents(call_.is<op::ChannelsLastDepthwiseConv>() ? shape.rank()
                      : filters_are_second                      ? 2
                                                                : 1,
                      1);
      extents.back() = count;
      return LeadingFactors{extents, scale};
    }
    // The weights of a grouped ConvTranspose are [inputs, filters of a group, ...].
    const auto inputs = shape[0].constant();
    const std::int64_t filters = count / transposed->group;
    if (!inputs || *inputs > (1 << 26) / filters) return std::nullopt;
    LeadingFactors factors{{*inputs, filters}, {}};
    for (std::int64_t input = 0; input < *inputs; ++input) {
      const auto first = scale.begin() + input / (*inputs / transposed->group) * filters;
      factors.values.insert(factors.values.end(), first, first + filters);
    }
    return factors;
  }

  Node weights_times(const Channels& scale, Rewriter& rewriter) const {
    const Node weights = call_.input(1);
    if (!weights.is<Constant>() && !takes_computed_) return {};
    if (is_call_of<op::LayerNormalization, op::RMSNormalization, op::InstanceNormalization,
                   op::circle::InstanceNorm>(call_)) {
      const auto old = own_channels(weights, scale.size());
      const Tensor whole = old ? channel_tensor(call_.element_type(), channel_extents(), *old) : Tensor();
      return whole ? successor(weights, scaled_weights(whole, 1, scale), rewriter) : Node();
    }
    const auto factors = weight_factors(scale);
    return factors ? times_factors(weights, *factors, rewriter) : Node();
  }

  Node bias_after(const Affine& affine, Rewriter& rewriter) const {
    const std::size_t count = std::max(affine.scale.size(), affine.shift.size());
    const Node old = call_.input(2);
    if (old && !old.is<Constant>())
      return takes_computed_ && old.shape().has_rank(1) ? computed_bias_after(affine, rewriter) : Node();
    std::optional<Channels> bias = old ? own_channels(old, count) : Channels(count);
    if (!bias) return {};
    const double beta = call_.is<op::Gemm>() ? call_.as<op::Gemm>()->beta : 1;
    for (std::size_t i = 0; i < count; ++i) {
      (*bias)[i] = (*bias)[i] * beta * (affine.scale.empty() ? 1 : affine.scale[i]) +
                   (affine.shift.empty() ? 0 : affine.shift[i]);
    }
    return successor(old, channel_tensor(call_.element_type(), channel_extents(), *bias), rewriter);
  }

  Node computed_bias_after(const Affine& affine, Rewriter& rewriter) const {
    Node bias = call_.input(2);
    if (!affine.scale.empty()) bias = times_factors(bias, {channel_extents(), affine.scale}, rewriter);
    if (!bias || affine.shift.empty()) return bias;
    const Tensor addend = channel_tensor(call_.element_type(), channel_extents(), affine.shift);
    return addend ? rewriter.call<op::Add>(bias, addend) : Node();
  }

  Node call_;
  bool takes_computed_;
  std::size_t first_axis_ = 1;
  std::size_t end_axis_ = 2;
};

}  // namespace graft::passes::detail
