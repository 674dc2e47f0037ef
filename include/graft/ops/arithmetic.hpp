#pragma once

// The four operations that patterns spell with operators. Like every node type named after an ONNX operator,
// each means what that operator does in opset 29.

#include <graft/core/type_list.hpp>
#include <graft/ops/detail/values.hpp>
#include <graft/ops/inference.hpp>

namespace graft {
namespace detail::ops {

/// `result`, with its values worked out by `combine` if it is a short list of sizes.
[[gnu::noinline]] inline Type combine_values(const Type& result, Operands x,
                                             Dim (*combine)(const Dim&, const Dim&)) {
  const auto a = known_values(x[0]);
  const auto b = known_values(x[1]);
  if (!a || !b || a->empty() || b->empty()) return result;
  if (a->size() != 1 && b->size() != 1 && x[0].shape() != x[1].shape()) return result;
  std::vector<Dim> values(std::max(a->size(), b->size()));
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = combine((*a)[i % a->size()], (*b)[i % b->size()]);
  return with_known_values(result, std::move(values));
}

/// The type of a broadcasting operation on two operands of one element type.
inline Type infer_arithmetic(Operands x, Dim (*combine)(const Dim&, const Dim&)) {
  const Type& first = x[0].type();
  if (is_floating(first.element_type()) && first == x[1].type()) return first;
  Type result = broadcast_type(common_element_type(x), x);
  if (!holds_sizes(result.element_type())) return result;
  return combine_values(result, x, combine);
}

}  // namespace detail::ops

namespace op {

/// `(a, b) -> y`: a + b
struct Add {
  static constexpr Arity arity{2};
  static constexpr Traits traits = Traits::elementwise | Traits::commutative | Traits::associative;

  Type infer(Operands x) const {
    return detail::ops::infer_arithmetic(x, [](const Dim& a, const Dim& b) { return a + b; });
  }
};

/// `(a, b) -> y`: a - b
struct Sub {
  static constexpr Arity arity{2};
  static constexpr Traits traits = Traits::elementwise;

  Type infer(Operands x) const {
    return detail::ops::infer_arithmetic(x, [](const Dim& a, const Dim& b) { return a - b; });
  }
};

/// `(a, b) -> y`: a * b
struct Mul {
  static constexpr Arity arity{2};
  static constexpr Traits traits = Traits::elementwise | Traits::commutative | Traits::associative;

  Type infer(Operands x) const {
    return detail::ops::infer_arithmetic(x, [](const Dim& a, const Dim& b) { return a * b; });
  }
};

/// `(a, b) -> y`: a / b. Integers divide towards zero.
struct Div {
  static constexpr Arity arity{2};
  static constexpr Traits traits = Traits::elementwise;

  Type infer(Operands x) const {
    return detail::ops::infer_arithmetic(x, [](const Dim& a, const Dim& b) { return a / b; });
  }
};

/// `(x) -> y`: -x
struct Neg : detail::ops::Unary {
  Type infer(Operands x) const {
    return detail::ops::map_values(Unary::infer(x), x[0], [](const Dim& value) { return 0 - value; });
  }
};

/// This header's node types. The list may grow.
using ArithmeticOps = TypeList<Add, Sub, Mul, Div>;

}  // namespace op
}  // namespace graft
