#pragma once

#include <graft/eval/detail/copy.hpp>
#include <graft/eval/inputs.hpp>
#include <graft/ops/bitwise.hpp>

namespace graft {
namespace detail::eval {

using BitFunction = std::uint64_t (*)(std::uint64_t a, std::uint64_t b);

/// `function` of the first and the last operand, in 64 bits.
inline Tensor combine_bits(const Extents& extents, Inputs x, BitFunction function) {
  const Tensor a = expanded(cast(x[0], ElementType::u64), extents);
  const Tensor b = expanded(cast(x[x.size() - 1], ElementType::u64), extents);
  const Tensor result = make_tensor<std::uint64_t>(extents, [&](std::uint64_t* out) {
    const auto* first = elements<std::uint64_t>(a);
    std::transform(first, first + a.size(), elements<std::uint64_t>(b), out, function);
  });
  return cast(result, x[0].element_type());
}

inline std::uint64_t shifted_left(std::uint64_t bits, std::uint64_t distance) {
  return distance < 64 ? bits << distance : 0;
}
inline std::uint64_t shifted_right(std::uint64_t bits, std::uint64_t distance) {
  return distance < 64 ? bits >> distance : 0;
}
inline std::uint64_t shifted_right_with_sign(std::uint64_t bits, std::uint64_t distance) {
  return static_cast<std::int64_t>(bits) < 0 ? ~shifted_right(~bits, distance)
                                             : shifted_right(bits, distance);
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const BitwiseAnd& op, Inputs x) {
  return detail::eval::combine_bits(result_extents(op, x), x,
                                    [](std::uint64_t a, std::uint64_t b) { return a & b; });
}

inline Tensor evaluate(const BitwiseOr& op, Inputs x) {
  return detail::eval::combine_bits(result_extents(op, x), x,
                                    [](std::uint64_t a, std::uint64_t b) { return a | b; });
}

inline Tensor evaluate(const BitwiseXor& op, Inputs x) {
  return detail::eval::combine_bits(result_extents(op, x), x,
                                    [](std::uint64_t a, std::uint64_t b) { return a ^ b; });
}

inline Tensor evaluate(const BitwiseNot& op, Inputs x) {
  return detail::eval::combine_bits(result_extents(op, x), x,
                                    [](std::uint64_t a, std::uint64_t /*same*/) { return ~a; });
}

inline Tensor evaluate(const BitShift& op, Inputs x) {
  // Narrower unsigned types never set the highest of the 64 bits.
  const auto right = x[0].element_type() == ElementType::u64 ? detail::eval::shifted_right
                                                             : detail::eval::shifted_right_with_sign;
  return detail::eval::combine_bits(
      result_extents(op, x), x, op.direction == ShiftDirection::left ? detail::eval::shifted_left : right);
}

}  // namespace op
}  // namespace graft
