#pragma once

#include <graft/eval/activation.hpp>
#include <graft/eval/arithmetic.hpp>
#include <graft/eval/detail/copy.hpp>
#include <graft/eval/detail/unpack.hpp>
#include <graft/ops/linear_quantization.hpp>

namespace graft {
namespace detail::eval {

/// A scale or a zero point as elements of `type` that broadcast to `data`. An omitted one is 0.
inline Tensor spread_parameter(const Tensor& parameter, ElementType type, const Tensor& data,
                               std::int64_t axis, std::int64_t block_size) {
  if (!parameter) return Tensor::filled(type, {}, 0);
  const Tensor values = cast(unpacked_integers(parameter), type);
  if (values.size() == 1) return values.reshaped({});
  const std::size_t index = normalize_axis(axis, data.rank());
  const std::int64_t size = data.extents()[index];
  Extents extents = block_size > 0 ? data.extents() : Extents(data.rank(), 1);
  extents[index] = block_size > 0 ? *divide_rounding_up(size, block_size).constant() : size;
  if (values.extents() != (block_size > 0 ? extents : Extents{size}))
    fail("a scale or zero point of ", parameter.describe(), " does not fit ", data.describe());
  if (block_size <= 0) return values.reshaped(extents);
  Extents blocks = first_axes(static_cast<std::size_t>(size));
  for (std::int64_t& block : blocks) block /= block_size;
  return take(values, index, blocks);
}

/// Reals as the nearest integers of `type`, with halves to even, after adding a zero point in f64.
inline Tensor rounded_into(ElementType type, const Tensor& reals, const Tensor& zero_point) {
  if (!is_integral(type)) fail_element_type(type);
  const double low = Tensor::filled(type, {}, -HUGE_VAL).at(0);
  const double high = Tensor::filled(type, {}, HUGE_VAL).at(0);
  const Tensor rounded =
      map_as<double>(cast(reals, ElementType::f64), [](double v) { return std::nearbyint(v); });
  return cast(
      map_as<double>(combine<Plus>(rounded, zero_point), [=](double v) { return clipped(v, low, high); }),
      type);
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const QuantizeLinear& op, Inputs x) {
  const ElementType type = result_type(op, x).element_type();
  ElementType precision = op.precision != ElementType::unknown ? op.precision : x[1].element_type();
  if (!is_floating(precision)) precision = ElementType::f64;
  const Tensor scale = detail::eval::spread_parameter(x[1], precision, x[0], op.axis, op.block_size);
  return detail::eval::rounded_into(
      type, detail::eval::combine<detail::eval::Quotient>(detail::eval::cast(x[0], precision), scale),
      detail::eval::spread_parameter(x[2], ElementType::f64, x[0], op.axis, op.block_size));
}

inline Tensor evaluate(const DequantizeLinear& op, Inputs x) {
  const ElementType type = result_type(op, x).element_type();
  const auto spread = [&](const Tensor& parameter) {
    return detail::eval::spread_parameter(parameter, ElementType::f32, x[0], op.axis, op.block_size);
  };
  const Tensor steps = detail::eval::combine<detail::eval::Minus>(
      detail::eval::cast(detail::eval::unpacked_integers(x[0]), ElementType::f32), spread(x[2]));
  return detail::eval::cast(detail::eval::combine<detail::eval::Times>(steps, spread(x[1])), type);
}

}  // namespace op
}  // namespace graft
