#pragma once

#include <cmath>
#include <graft/formats/openvino/detail/hooks.hpp>
#include <graft/ops/activation.hpp>
#include <limits>

namespace graft::openvino {
namespace detail {

inline constexpr op::HardSigmoid fixed_hard_sigmoid{1.0F / 6, 0.5F};

inline Node decode_hard_sigmoid(Decoding& in) {
  if (in.type() == "HSigmoid") return in.call(fixed_hard_sigmoid, in.inputs());
  const auto alpha = in.number(1);
  const auto beta = in.number(2);
  if (!alpha || !beta) return in.decline("with an alpha or a beta that is not one constant");
  return in.call(op::HardSigmoid{static_cast<float>(*alpha), static_cast<float>(*beta)}, in.input(0));
}

inline bool encode_hard_sigmoid(Encoding& out) {
  const auto [alpha, beta] = out.attributes<op::HardSigmoid>();
  if (alpha == fixed_hard_sigmoid.alpha && beta == fixed_hard_sigmoid.beta &&
      !out.is_spelled("HardSigmoid")) {
    out.add("HSigmoid", 5, {out.operand(0)});
    return true;
  }
  if (!is_floating(out.node().element_type())) return false;
  out.add("HardSigmoid", 1, {out.operand(0), scalar_like_data(out, alpha), scalar_like_data(out, beta)});
  return true;
}

inline Node decode_selu(Decoding& in) {
  const auto alpha = in.number(1);
  const auto gamma = in.number(2);
  if (!alpha || !gamma) return in.decline("with an alpha or a lambda that is not one constant");
  return in.call(op::Selu{static_cast<float>(*alpha), static_cast<float>(*gamma)}, in.input(0));
}

inline bool encode_selu(Encoding& out) {
  const auto [alpha, gamma] = out.attributes<op::Selu>();
  if (!is_floating(out.node().element_type())) return false;
  out.add("Selu", 1,
          {out.operand(0), scalar_like_data(out, alpha).reshaped({1}),
           scalar_like_data(out, gamma).reshaped({1})});
  return true;
}

inline Node decode_swish(Decoding& in) {
  const auto beta = in.optional_input(1) ? in.number(1) : 1;
  if (!beta || !is_floating(in.input(0).element_type())) return {};
  return in.call(op::Swish{static_cast<float>(*beta)}, in.input(0));
}

inline bool encode_swish(Encoding& out) {
  if (!is_floating(out.node().element_type())) return false;
  Layer& layer = out.plain();
  const float beta = out.attributes<op::Swish>().alpha;
  if (beta != 1) layer.inputs.emplace_back(scalar_like_data(out, beta));
  return true;
}

inline Node decode_gelu(Decoding& in) {
  const bool is_exact = in.version() == 2 || in.data().is("approximation_mode", "erf", "erf");
  if (!is_exact && !in.data().is("approximation_mode", "tanh"))
    return in.decline("with an unknown approximation_mode");
  return in.call(op::Gelu{is_exact ? op::GeluApproximation::none : op::GeluApproximation::tanh}, in.inputs());
}

inline bool encode_gelu(Encoding& out) {
  const bool is_exact = out.attributes<op::Gelu>().approximate == op::GeluApproximation::none;
  Layer& layer = out.add("Gelu", is_exact ? out.version({2, 7}) : 7, {out.operand(0)});
  if (layer.version == 7) layer.set("approximation_mode", is_exact ? "ERF" : "TANH");
  return true;
}

inline Node decode_clamp(Decoding& in) {
  const ElementType type = in.input(0).element_type();
  auto low = in.data().get<double>("min");
  auto high = in.data().get<double>("max");
  if (is_integral(type)) {
    low = std::ceil(low);
    high = std::floor(high);
  }
  if (!is_computable(type) || !(low <= high))
    return in.decline("with no value of its type between its bounds");
  return in.call<op::Clip>(in.input(0), Tensor::filled(type, {}, low), Tensor::filled(type, {}, high));
}

/// The shortest text that gives the bound back. Old runtimes cannot parse an infinity.
inline std::string bound_text(double bound, ElementType type) {
  constexpr double largest = std::numeric_limits<double>::max();
  if (type == ElementType::f32 && std::isfinite(bound)) return text_of(static_cast<float>(bound));
  return text_of(std::clamp(bound, -largest, largest));
}

inline bool encode_clamp(Encoding& out) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto low = out.operand(1) ? constant_number(out.operand(1)) : -infinity;
  const auto high = out.operand(2) ? constant_number(out.operand(2)) : infinity;
  if (!low || !high || !(*low <= *high)) return false;
  const ElementType type = out.node().element_type();
  out.plain({out.operand(0)}).set("min", bound_text(*low, type)).set("max", bound_text(*high, type));
  return true;
}

/// OpenVINO lays a list of slopes along the channels if it has one for each, where NumPy takes the last axis.
inline Truth runs_along_channels(const Shape& slope, const Shape& data) {
  if (!slope.has_rank()) return Truth::unknown;
  if (slope.rank() != 1 || slope[0].is(1) || (data.has_rank() && data.rank() <= 2)) return Truth::no;
  return equal(slope[0], data[1]);
}

inline Node decode_prelu(Decoding& in) {
  const Shape& data = in.input(0).shape();
  const Node slope = in.input(1);
  if (slope.element_type() != in.input(0).element_type())
    return in.decline("with a slope of another element type");
  const Truth along_channels = runs_along_channels(slope.shape(), data);
  if (along_channels == Truth::no)
    return !data.has_rank() || slope.shape().rank() <= data.rank() ? in.plain() : Node();
  if (along_channels == Truth::unknown || !slope.shape().is_static())
    return in.decline("with a slope that may or may not run along the channels");
  Extents extents(data.rank() - 1, 1);
  extents[0] = *slope.shape()[0].constant();
  return in.call<op::PRelu>(in.input(0), in.reshaped(slope, extents));
}

inline bool encode_prelu(Encoding& out) {
  const Shape& data = out.operand(0).shape();
  const Node slope = out.operand(1);
  const bool was_list = slope.is<op::Reshape>() && slope.spelling().format.empty() && data.has_rank() &&
                        slope.shape().has_rank(data.rank() - 1) &&
                        equal(slope.shape()[0], data[1]) == Truth::yes &&
                        runs_along_channels(slope.input(0).shape(), data) == Truth::yes;
  if (was_list || runs_along_channels(slope.shape(), data) == Truth::no) {
    out.plain({out.operand(0), was_list ? slope.input(0) : slope});
    return true;
  }
  if (!slope.shape().is_static()) return false;
  out.plain({out.operand(0), out.reshaped(slope, {1, *slope.shape()[0].constant()})});
  return true;
}

inline bool encode_leaky_relu(Encoding& out) {
  const Tensor slope = scalar_like_data(out, out.attributes<op::LeakyRelu>().alpha);
  if (slope) out.add("PReLU", 1, {out.operand(0), slope.reshaped({1})});
  return static_cast<bool>(slope);
}

}  // namespace detail

template <>
inline constexpr Row row<op::Relu>{.name = "ReLU"};
template <>
inline constexpr Row row<op::Sigmoid>{.name = "Sigmoid"};
template <>
inline constexpr Row row<op::Tanh>{.name = "Tanh"};
template <>
inline constexpr Row row<op::Elu>{.name = "Elu"};
template <>
inline constexpr Row row<op::HardSwish>{.name = "HSwish", .versions = {4}};
template <>
inline constexpr Row row<op::Softplus>{.name = "SoftPlus", .versions = {4}};
template <>
inline constexpr Row row<op::Softsign>{.name = "SoftSign", .versions = {9}};
template <>
inline constexpr Row row<op::Mish>{.name = "Mish", .versions = {4}};

template <>
inline constexpr Row row<op::HardSigmoid>{.name = "HSigmoid",
                                          .versions = {5},
                                          .decode = detail::decode_hard_sigmoid,
                                          .encode = detail::encode_hard_sigmoid,
                                          .other_name = "HardSigmoid",
                                          .other_versions = {1}};

template <>
inline constexpr Row row<op::Swish>{.name = "Swish",
                                    .versions = {4},
                                    .differences = {ignored("alpha")},
                                    .decode = detail::decode_swish,
                                    .encode = detail::encode_swish};

template <>
inline constexpr Row row<op::Gelu>{
    .name = "Gelu", .versions = {2, 7}, .decode = detail::decode_gelu, .encode = detail::encode_gelu};

template <>
inline constexpr Row row<op::Clip>{
    .name = "Clamp", .decode = detail::decode_clamp, .encode = detail::encode_clamp};

template <>
inline constexpr Row row<op::PRelu>{
    .name = "PReLU", .decode = detail::decode_prelu, .encode = detail::encode_prelu};

template <>
inline constexpr Row row<op::LeakyRelu>{
    .name = "PReLU", .decode = never_read, .encode = detail::encode_leaky_relu};

template <>
inline constexpr Row row<op::Selu>{
    .name = "Selu", .decode = detail::decode_selu, .encode = detail::encode_selu};

}  // namespace graft::openvino
