#pragma once

#include <graft/ops/axis_move.hpp>
#include <graft/ops/detail/checks.hpp>
#include <string_view>

namespace graft {
namespace detail::ops {

/// For a node type whose operands after the first hold one number for each channel.
inline Type infer_per_channel(Operands x) {
  const Dim channels = x[0].shape().has_rank(1) ? 1 : x[0].shape()[1];
  for (const Node operand : x.after(1)) require_element_count(operand, channels, "a per-channel operand");
  return x[0].type().without_values();
}

}  // namespace detail::ops

namespace op {

/// Softmax or its logarithm, over `axis`. A flat one is over that axis and all later ones together, which is
/// what ONNX meant before opset 13.
template <bool Logarithmic, bool Flat>
struct BasicSoftmax {
  static constexpr std::string_view name =
      Flat ? (Logarithmic ? "FlatLogSoftmax" : "FlatSoftmax") : (Logarithmic ? "LogSoftmax" : "Softmax");
  static constexpr Arity arity{1};

  std::int64_t axis = Flat ? 1 : -1;

  static void attributes(auto& self, auto& visit) { visit("axis", self.axis); }

  Type infer(Operands x) const {
    detail::ops::require_axis(x[0], axis);
    return x[0].type().without_values();
  }
  bool move_axes(AxisMove& change) { return !Flat && change.move(axis); }
};

/// `(x) -> y`: exp(x) / sum(exp(x)) along one axis.
using Softmax = BasicSoftmax<false, false>;
/// `(x) -> y`: The logarithm of Softmax.
using LogSoftmax = BasicSoftmax<true, false>;
/// `(x) -> y`: ONNX's Softmax before opset 13.
using FlatSoftmax = BasicSoftmax<false, true>;
/// `(x) -> y`: ONNX's LogSoftmax before opset 13.
using FlatLogSoftmax = BasicSoftmax<true, true>;

/// `(x, scale, bias, mean, variance) -> y`: (x - mean) / sqrt(variance + epsilon) * scale + bias, with
/// channels on axis 1. A file's node that trains is read as a `TrainingBatchNormalization` or a
/// `TrainingBatchNormalization7`.
struct BatchNormalization {
  static constexpr Arity arity{5};

  /// Added to the variance, under the root.
  float epsilon = 1e-5F;
  /// In training, the share of the old value in each running statistic.
  float momentum = 0.9F;

  static void attributes(auto& self, auto& visit) {
    visit("epsilon", self.epsilon);
    visit("momentum", self.momentum);
  }

  Type infer(Operands x) const {
    detail::ops::require_rank_at_least(x[0], 1, "the input");
    return detail::ops::infer_per_channel(x);
  }
};

/// `(x, scale, [bias]) -> y`: Normalises over `axis` and all later axes together. A file's node with more
/// results is read as a `LayerNormalizationWithStatistics`.
struct LayerNormalization {
  static constexpr Arity arity{2, 3};

  std::int64_t axis = -1;
  /// Added to the variance, under the root.
  float epsilon = 1e-5F;
  /// The element type that the file asks the statistics to be computed in.
  ElementType stash_type = ElementType::f32;

  static void attributes(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("epsilon", self.epsilon);
    visit("stash_type", self.stash_type);
  }

  Type infer(Operands x) const {
    common_element_type(x);
    detail::ops::require_axis(x[0], axis);
    detail::ops::require_broadcasts_into(x[1], x[0].shape(), "the scale");
    detail::ops::require_broadcasts_into(x[2], x[0].shape(), "the bias");
    return x[0].type().without_values();
  }
};

/// `(x, scale) -> y`: x / sqrt(mean(x * x) + epsilon) * scale, over `axis` and all later axes together. The
/// result has the scale's element type.
struct RMSNormalization {
  static constexpr Arity arity{2};

  std::int64_t axis = -1;
  float epsilon = 1e-5F;
  /// The element type that the file asks the statistics to be computed in.
  ElementType stash_type = ElementType::f32;

  static void attributes(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("epsilon", self.epsilon);
    visit("stash_type", self.stash_type);
  }

  Type infer(Operands x) const {
    detail::ops::require_axis(x[0], axis);
    detail::ops::require_broadcasts_into(x[1], x[0].shape(), "the scale");
    return {x[1].element_type(), x[0].shape()};
  }
};

/// `(x, scale, bias) -> y`: Normalises each channel of each sample. Channels are on axis 1.
struct InstanceNormalization {
  static constexpr Arity arity{3};

  /// Added to the variance, under the root.
  float epsilon = 1e-5F;

  static void attributes(auto& self, auto& visit) { visit("epsilon", self.epsilon); }

  Type infer(Operands x) const {
    common_element_type(x);
    detail::ops::require_rank_at_least(x[0], 2, "the input");
    return detail::ops::infer_per_channel(x);
  }
};

/// This header's node types. The list may grow.
using NormalizationOps = TypeList<Softmax, LogSoftmax, FlatSoftmax, FlatLogSoftmax, BatchNormalization,
                                  LayerNormalization, RMSNormalization, InstanceNormalization>;

}  // namespace op
}  // namespace graft
