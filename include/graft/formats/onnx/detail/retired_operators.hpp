#pragma once

// The experimental operators that ended with opset 9, and that take several of today's to spell.

#include <graft/formats/onnx/detail/opset_changes.hpp>
#include <graft/ir/builder.hpp>
#include <graft/ops/activation.hpp>
#include <graft/ops/arithmetic.hpp>
#include <graft/ops/conversion.hpp>

namespace graft::onnx::detail {

inline constexpr int last_experimental_opset = 9;

/// factor * curve(steepness * x) + bias, which each of them is a case of.
struct ScaledCurve {
  enum class Curve : std::uint8_t { line, tanh, softplus };

  float factor = 1;
  Tensor bias = {};
  Curve curve = Curve::line;
  float steepness = 1;
};

/// Nothing for another operator, or if an attribute that it needs is missing.
inline std::optional<ScaledCurve> as_scaled_curve(const Draft& node) {
  using enum ScaledCurve::Curve;
  const auto alpha = node.get("alpha", 1.0F), beta = node.get("beta", 0.0F), scale = node.get("scale", 1.0F);
  const auto bias = node.get("bias", std::vector<float>{0});
  if (!alpha || !beta || !scale || !bias || bias->empty()) return std::nullopt;
  if (node.output_count != 1 || node.operands.size() != 1 || !node.operand(0)) return std::nullopt;
  if (node.op_type == "Scale") return ScaledCurve{*scale};
  if (node.op_type == "Affine") return ScaledCurve{*alpha, Tensor::scalar(*beta)};
  if (node.op_type == "ImageScaler") return ScaledCurve{*scale, Tensor::of({std::ssize(*bias), 1, 1}, *bias)};
  if (!node.has("alpha") || !node.has("beta")) return std::nullopt;
  if (node.op_type == "ScaledTanh") return ScaledCurve{*alpha, {}, tanh, *beta};
  if (node.op_type == "ParametricSoftplus") return ScaledCurve{*alpha, {}, softplus, *beta};
  return std::nullopt;
}

/// The element type of a value, seen through these operators, whose results files seldom declare.
inline ElementType element_type_through_retired(Node value) {
  constexpr std::array<std::string_view, 7> keep_type{
      "Affine", "Crop", "DynamicSlice", "ImageScaler", "ParametricSoftplus", "Scale", "ScaledTanh"};
  constexpr int longest_search = 64;
  for (int step = 0; step < longest_search && value.element_type() == ElementType::unknown; ++step) {
    const auto opaque = value.as<op::Opaque>();
    const bool keeps = opaque ? is_standard(opaque->domain) &&
                                    std::count(keep_type.begin(), keep_type.end(), opaque->op_type) != 0
                              : has(value.op().traits, Traits::elementwise) && !value.is<op::CastLike>();
    if (!keeps || !value.input(0)) break;
    value = value.input(0);
  }
  return value.element_type();
}

/// Gives the operands of the last call, which is an Add if there is a bias and otherwise a Mul. Constants for
/// an unknown `type` go through a CastLike.
inline std::array<Node, 2> spell_out(const ScaledCurve& form, Node x, ElementType type, Builder& builder) {
  const auto constant = [&](const Tensor& reals) -> Node {
    if (type == ElementType::unknown) return builder.call<op::CastLike>(reals, x);
    const std::vector<float> values = reals.to_vector<float>();
    return builder.constant(with_element_type(type, [&]<class T> {
      return Tensor::generate<T>(reals.extents(), [&](std::span<T> out) {
        std::transform(values.begin(), values.end(), out.begin(),
                       [](float one) { return static_cast<T>(one); });
      });
    }));
  };
  Node value = x;
  if (form.curve != ScaledCurve::Curve::line) {
    value = builder.call<op::Mul>(x, constant(Tensor::scalar(form.steepness)));
    value = form.curve == ScaledCurve::Curve::tanh ? Node(builder.call<op::Tanh>(value))
                                                   : builder.call<op::Softplus>(value);
  }
  const Node factor = constant(Tensor::scalar(form.factor));
  if (!form.bias) return {value, factor};
  return {builder.call<op::Mul>(value, factor), constant(form.bias)};
}

}  // namespace graft::onnx::detail
