#pragma once

#include <cmath>
#include <functional>
#include <graft/eval/detail/copy.hpp>
#include <graft/eval/detail/elementwise.hpp>
#include <graft/ops/logic.hpp>

namespace graft {
namespace detail::eval {

/// Booleans are read as bytes, since a file may hold any byte but 0 for true.
template <class Function>
struct OnBytes {
  bool operator()(std::uint8_t a, std::uint8_t b) const { return Function()(a != 0, b != 0); }
};

template <class Function, class Op>
Tensor connect(const Op& op, Inputs x) {
  result_type(op, x);
  return combine_rows(x[0], x[1], ElementType::boolean, combine_row<std::uint8_t, OnBytes<Function>>);
}

template <class Function, class Op>
Tensor combine_swapped(const Op& op, Inputs x) {
  result_type(op, x);
  return combine<Function>(x[1], x[0]);
}

inline void select_row(const Rows& row, Inputs x, std::byte* result, auto width) {
  std::byte* out = result + row.start() * width;
  const std::byte* condition = x[0].bytes().data() + row.offset(0);
  const std::byte* if_true = x[1].bytes().data() + row.offset(1) * width;
  const std::byte* if_false = x[2].bytes().data() + row.offset(2) * width;
  const std::array steps{row.step(0), row.step(1) * width, row.step(2) * width};
  for (std::int64_t i = 0, length = row.length(); i < length; ++i) {
    const bool holds = condition[i * steps[0]] != std::byte{0};
    copy_bytes(out + i * width, holds ? if_true + i * steps[1] : if_false + i * steps[2], width);
  }
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const Equal& op, Inputs x) { return detail::eval::combine<std::equal_to<>>(op, x); }
inline Tensor evaluate(const Less& op, Inputs x) { return detail::eval::combine<std::less<>>(op, x); }
inline Tensor evaluate(const LessOrEqual& op, Inputs x) {
  return detail::eval::combine<std::less_equal<>>(op, x);
}
inline Tensor evaluate(const Greater& op, Inputs x) {
  return detail::eval::combine_swapped<std::less<>>(op, x);
}

inline Tensor evaluate(const GreaterOrEqual& op, Inputs x) {
  return detail::eval::combine_swapped<std::less_equal<>>(op, x);
}

inline Tensor evaluate(const And& op, Inputs x) { return detail::eval::connect<std::logical_and<>>(op, x); }
inline Tensor evaluate(const Or& op, Inputs x) { return detail::eval::connect<std::logical_or<>>(op, x); }
inline Tensor evaluate(const Xor& op, Inputs x) { return detail::eval::connect<std::not_equal_to<>>(op, x); }

inline Tensor evaluate(const Not& op, Inputs x) {
  result_type(op, x);
  const std::array operands{x[0], Tensor::scalar(true)};
  return evaluate(Xor{}, Inputs(operands));
}

inline Tensor evaluate(const IsNaN& op, Inputs x) {
  return detail::eval::cast(detail::eval::map_doubles(op, x, [](double v) { return std::isnan(v); }),
                            ElementType::boolean);
}

inline Tensor evaluate(const IsInf& op, Inputs x) {
  const auto is_detected = [op](double v) {
    return std::isinf(v) && (v < 0 ? op.detect_negative : op.detect_positive);
  };
  return detail::eval::cast(detail::eval::map_doubles(op, x, is_detected), ElementType::boolean);
}

inline Tensor evaluate(const Where& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const auto layout = [&](std::size_t i) {
    return detail::ops::broadcast_layout(x[i].extents(), extents.size());
  };
  return detail::eval::make_like(x[1], extents, [&](std::byte* out) {
    detail::eval::with_width(detail::eval::element_width(x[1]), [&](auto width) {
      for (detail::eval::Rows row(extents, {layout(0), layout(1), layout(2)}); row; row.next())
        detail::eval::select_row(row, x, out, width);
    });
  });
}

}  // namespace op
}  // namespace graft
