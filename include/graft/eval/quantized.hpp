#pragma once

// Sums and products of quantised tensors are computed in integers and rescaled in fixed point, as TFLite
// specifies. All else is computed on the reals that they stand for, and rounded once.

#include <graft/eval/detail/copy.hpp>
#include <graft/eval/detail/fixed_point.hpp>
#include <graft/eval/evaluators.hpp>
#include <graft/ops/arithmetic.hpp>
#include <graft/ops/channels_last.hpp>
#include <graft/ops/detail/unfused.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/quantized.hpp>
#include <graft/ops/tflite.hpp>

namespace graft {
namespace detail::eval {

/// One evaluation of an op::Quantized.
class QuantizedEvaluation {
 public:
  QuantizedEvaluation(const op::Quantized& op, Inputs x, const Caller& caller)
      : op_(op), x_(x), caller_(caller) {}

  std::vector<Tensor> results() const {
    if (op_.ignores_scales) return results_of_stored();
    const Tensor levels = is_all_quantized() ? integer_levels() : Tensor();
    if (levels) return as_results(stored_levels(levels, op_.to, op_.quantization));
    std::vector<Tensor> results = run(converted(real_numbers));
    if (!op_.quantization) return results;
    for (Tensor& result : results)
      result = stored_levels(nearest_levels(result, op_.quantization), op_.to, op_.quantization);
    return results;
  }

 private:
  const Quantization& quantization(std::size_t operand) const {
    return caller_.call.input(operand).type().quantization();
  }
  double scale(std::size_t operand) const { return quantization(operand).scales[0]; }
  double result_scale() const { return op_.quantization.scales[0]; }

  bool is_all_quantized() const {
    for (std::size_t i = 0; i < x_.size(); ++i) {
      if (x_[i] && !quantization(i)) return false;
    }
    return op_.quantization && !op_.quantization.is_per_axis() && !quantization(0).is_per_axis();
  }

  std::vector<Tensor> converted(Tensor (*convert)(const Tensor&, const Quantization&)) const {
    std::vector<Tensor> operands(x_.begin(), x_.end());
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i] && quantization(i)) operands[i] = convert(operands[i], quantization(i));
    }
    return operands;
  }

  std::vector<Tensor> run(const std::vector<Tensor>& operands) const {
    return caller_.run(op_.operation.info(), op_.operation.erased(), Inputs(operands));
  }

  std::vector<Tensor> results_of_stored() const {
    const AnyOp& operation = op_.operation;
    std::vector<Tensor> operands(x_.begin(), x_.end());
    if (operation.is<op::Pad>() && !x_[2] && op_.quantization) {
      operands.resize(std::max<std::size_t>(operands.size(), 3));
      operands[2] = Tensor::filled(op_.to, {}, static_cast<double>(op_.quantization.zero_points[0]));
    }
    if (!operation.is<op::ChannelsLastAveragePool>() && !operation.is<op::ChannelsLastMaxPool>() &&
        !operation.is<op::tflite::Resize>())
      return run(operands);
    operands[0] = cast(operands[0], ElementType::f64);
    return as_results(cast(rounded(run(operands).at(0)), op_.to));
  }

  static Tensor rounded(const Tensor& reals) {
    return map_along(reals, 0, 1, [](double real, std::size_t) { return std::round(real); });
  }

  /// No tensor if the operation has no integer form.
  Tensor integer_levels() const {
    const AnyOp& operation = op_.operation;
    if (operation.is<op::ChannelsLastDepthwiseConv>()) return products(3);
    if (operation.is<op::ChannelsLastConv>() || operation.is<op::ChannelsLastConvTranspose>() ||
        operation.is<op::FullyConnected>())
      return products(0);
    if (operation.is<op::ChannelsLastAveragePool>() && quantization(0) == op_.quantization) return averages();
    if (x_.size() != 2 || !x_[1] || quantization(1).is_per_axis()) return {};
    if (operation.is<op::Mul>()) return products(0);
    return operation.is<op::Add>() || operation.is<op::Sub>() ? sums() : Tensor();
  }

  /// A bias counts in steps of the product of the other two scales.
  Tensor products(std::int64_t filter_axis) const {
    const Quantization& weights = quantization(1);
    if (weights.is_per_axis() && weights.axis != filter_axis) return {};
    std::vector<double> factors(weights.scales.begin(), weights.scales.end());
    for (double& factor : factors) factor = scale(0) * factor / result_scale();
    return rescaled(run(converted(levels_of)).at(0), factors);
  }

  /// Both operands are first brought to one much finer scale.
  Tensor sums() const {
    const double headroom = bit_width(op_.to) > 8 ? 0x1p15 : 0x1p20;
    const double common = 2 * std::max(scale(0), scale(1));
    std::vector<Tensor> operands = converted(levels_of);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const FixedPointFactor factor(scale(i) / common);
      operands[i] = map_along(operands[i], 0, 1,
                              [&](double level, std::size_t) { return factor.times(level * headroom); });
    }
    return rescaled(run(operands).at(0), {common / (headroom * result_scale())});
  }

  /// It is the stored integers that are averaged and rounded.
  Tensor averages() const {
    return levels_of(rounded(run({cast(x_[0], ElementType::f64)}).at(0)), op_.quantization);
  }

  const op::Quantized& op_;
  Inputs x_;
  const Caller& caller_;
};

}  // namespace detail::eval

namespace op {

inline std::vector<Tensor> evaluate(const Quantized& op, Inputs x, const detail::eval::Caller& caller) {
  if (!op.operation) detail::fail("it holds no operation");
  return detail::eval::QuantizedEvaluation(op, x, caller).results();
}

inline Tensor evaluate(const Quantize& op, Inputs x, const detail::eval::Caller& caller) {
  result_type(op, x);
  const Quantization& from = caller.call.input(0).type().quantization();
  const Quantization& to = op.quantization;
  if (!to) detail::fail("it has no scale");
  const bool in_integers = from && !from.is_per_axis() && !to.is_per_axis();
  const Tensor levels =
      in_integers ? detail::eval::rescaled(detail::eval::levels_of(x[0], from),
                                           {double{from.scales[0]} / to.scales[0]})
                  : detail::eval::nearest_levels(from ? detail::eval::real_numbers(x[0], from) : x[0], to);
  return detail::eval::stored_levels(levels, op.to, to);
}

inline Tensor evaluate(const Dequantize& op, Inputs x, const detail::eval::Caller& caller) {
  result_type(op, x);
  const Quantization& from = caller.call.input(0).type().quantization();
  return from ? detail::eval::real_numbers(x[0], from) : detail::eval::cast(x[0], ElementType::f32);
}

inline Tensor evaluate(const FakeQuant& op, Inputs x) {
  result_type(op, x);
  const FakeQuant::Levels levels = op.levels();
  const auto nearest = [&](double real, std::size_t) {
    const auto [lowest, highest, step] = levels;
    const float above_lowest = std::clamp(static_cast<float>(real), lowest, highest) - lowest;
    return double{detail::ops::unfused(std::round(above_lowest * (1 / step)) * step) + lowest};
  };
  return detail::eval::cast(detail::eval::map_along(x[0], 0, 1, nearest), x[0].element_type());
}

inline Tensor evaluate(const Densify& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const auto count = static_cast<std::int64_t>(element_count(extents));
  const std::int64_t width = detail::eval::element_width(op.values);
  return detail::eval::make_like(op.values, extents, [&](std::byte* out) {
    std::fill_n(out, count * width, std::byte{0});
    const std::byte* value = op.values.bytes().data();
    for (const std::int64_t position : detail::eval::integers(op.positions.aligned())) {
      if (position < 0 || position >= count) detail::fail("position ", position, " is out of range");
      detail::eval::copy_bytes(out + position * width, value, width);
      value += width;
    }
  });
}

}  // namespace op
}  // namespace graft
