#pragma once

// Node types that make a tensor from a few numbers.

#include <graft/ops/detail/values.hpp>

namespace graft {
namespace detail::ops {

/// `result`, with the values start, start + step, ... if it is small.
inline Type with_progression(const Type& result, const Dim& start, const Dim& step) {
  const std::int64_t count = result.shape().element_count().constant().value_or(0);
  if (count < 0 || count > std::int64_t{Type::max_values}) return result;
  std::vector<Dim> values(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = start + step * static_cast<std::int64_t>(i);
  return with_known_values(result, std::move(values));
}

inline std::int64_t steps_over(double distance, double delta) {
  const double steps = distance / delta;
  if (delta == 0 || !(steps < 0x1p62)) fail("there is no range over ", distance, " in steps of ", delta);
  return steps > 0 ? static_cast<std::int64_t>(__builtin_ceil(steps)) : 0;
}

/// Unknown where it depends on whether a runtime subtracts in f32, as LiteRT does, or in f64, as ONNX Runtime
/// does.
inline Dim real_range_length(Operands x) {
  const auto start = x[0].as<Constant>();
  const auto limit = x[1].as<Constant>();
  const auto delta = x[2].as<Constant>();
  if (!start || !limit || !delta) return {};
  const std::int64_t length = steps_over(limit->at(0) - start->at(0), delta->at(0));
  if (start.element_type() != ElementType::f32) return length;
  return length == steps_over(limit->at<float>(0) - start->at<float>(0), delta->at(0)) ? length : Dim();
}

inline Dim integer_range_length(const Dim& start, const Dim& limit, const Dim& delta) {
  if (delta.is(0)) fail("the step is 0");
  if (!delta.is_constant() || delta.is(INT64_MIN)) return {};
  const std::int64_t step = *delta.constant();
  return step > 0 ? divide_rounding_up(excess(limit, start), step)
                  : divide_rounding_up(excess(start, limit), -step);
}

inline Type infer_range(Operands x) {
  const ElementType type = common_element_type(x);
  for (const Node operand : x) require_element_count(operand, 1, "each operand");
  if (is_floating(type)) return {type, {real_range_length(x)}};
  const auto number = [&](std::size_t i) { return known_values(x[i]).value_or(std::vector<Dim>(1))[0]; };
  return with_progression({type, {integer_range_length(number(0), number(1), number(2))}}, number(0),
                          number(2));
}

inline Type infer_one_hot(Operands x, std::int64_t axis) {
  require_element_count(x[1], 1, "the depth");
  require_element_count(x[2], 2, "the values");
  if (!x[0].shape().has_rank()) return {x[2].element_type(), Shape::unranked()};
  const auto constant = x[1].as<Constant>();
  const Dim depth =
      constant ? constant->at<std::int64_t>(0) : known_values(x[1]).value_or(std::vector<Dim>(1))[0];
  std::vector<Dim> dims = x[0].shape().dims();
  dims.insert(dims.begin() + static_cast<std::ptrdiff_t>(normalize_axis(axis, dims.size() + 1)),
              checked_size(depth));
  return {x[2].element_type(), std::move(dims)};
}

}  // namespace detail::ops

namespace op {

/// `(shape) -> y`: A tensor with the one element of `value` everywhere.
struct ConstantOfShape {
  static constexpr Arity arity{1};

  Tensor value = Tensor::filled(ElementType::f32, {1}, 0);

  static void attributes(auto& self, auto& visit) { visit("value", self.value); }

  Type infer(Operands x) const {
    if (value.size() != 1) detail::fail("the value must have 1 element, but is ", value.describe());
    Type result(value.element_type(), detail::ops::listed_shape(x[0]));
    if (!is_integral(value.element_type()) && value.element_type() != ElementType::boolean) return result;
    return detail::ops::with_progression(result, value.at<std::int64_t>(0), 0);
  }
};

/// `(start, limit, delta) -> y`: The list start, start + delta, ... that stops short of the limit.
struct Range {
  static constexpr Arity arity{3};

  Type infer(Operands x) const { return detail::ops::infer_range(x); }
};

/// `(indices, depth, values) -> y`: Adds an axis of that depth, which holds `values[1]` at each index and
/// `values[0]` elsewhere. A negative index counts from the end.
struct OneHot {
  static constexpr Arity arity{3};

  /// Where the new axis goes in the result.
  std::int64_t axis = -1;

  static void attributes(auto& self, auto& visit) { visit("axis", self.axis); }

  Type infer(Operands x) const { return detail::ops::infer_one_hot(x, axis); }
};

/// `(x) -> y`: A matrix of the operand's shape, and by default of its element type, with 1 on the k-th
/// diagonal.
struct EyeLike {
  static constexpr Arity arity{1};

  std::optional<ElementType> dtype = {};
  std::int64_t k = 0;

  static void attributes(auto& self, auto& visit) {
    visit("dtype", self.dtype);
    visit("k", self.k);
  }

  Type infer(Operands x) const {
    detail::ops::require_rank(x[0], 2, "the operand");
    return {dtype.value_or(x[0].element_type()), x[0].shape()};
  }
};

/// This header's node types. The list may grow.
using GenerationOps = TypeList<ConstantOfShape, Range, OneHot, EyeLike>;

}  // namespace op
}  // namespace graft
