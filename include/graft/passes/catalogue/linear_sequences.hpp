#pragma once

// Sums and products with constants, one after another.

#include <cmath>
#include <graft/eval/detail/elementwise.hpp>
#include <graft/passes/detail/uniform.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// The Function of two constants. No tensor if it overflows, or if broadcasting makes it far larger than
/// both.
template <class Function>
Tensor folded_in_range(const Tensor& a, const Tensor& b) {
  const auto size = broadcast(Shape(a.extents()), Shape(b.extents())).element_count().constant();
  if (!size || static_cast<std::size_t>(*size) > std::max<std::size_t>(a.size() + b.size(), 1 << 16))
    return {};
  Tensor result = combine<Function>(a.aligned(), b.aligned());
  const Tensor real = is_floating(a.element_type()) ? result
                                                    : combine<Function>(cast(a.aligned(), ElementType::f64),
                                                                        cast(b.aligned(), ElementType::f64));
  for (std::size_t i = 0; i < result.size(); ++i) {
    // An integer that wraps is off by at least half its size. Infinity and NaN fail the comparison too.
    if (!(std::abs(result.at(i) - real.at(i)) <= std::abs(real.at(i)) / 4)) return {};
  }
  return result;
}

/// Whether an element of `product` has lost digits by being too small, or has become zero.
inline bool product_underflows(const Tensor& product, const Tensor& a, const Tensor& b) {
  const ElementType type = product.element_type();
  if (!is_floating(type)) return false;
  const Tensor nonzero =
      combine<Times>(cast(a.aligned(), ElementType::boolean), cast(b.aligned(), ElementType::boolean));
  for (std::size_t i = 0; i < product.size(); ++i) {
    if (nonzero.at<bool>(i) && std::abs(product.at(i)) < smallest_normal(type)) return true;
  }
  return false;
}

inline bool fuse_two_addends(Node x, Constant a, Constant b, Rewriter& rewriter) {
  const Tensor total = folded_in_range<Plus>(*a, *b);
  if (!total) return rewriter.decline("the sum of the constants overflows, or is far larger than both");
  return rewriter.replace(rewriter.register_new_node(rewriter.call<op::Add>(x, total)));
}

inline bool fuse_two_factors(Node x, Constant a, Constant b, Rewriter& rewriter) {
  const Tensor factor = folded_in_range<Times>(*a, *b);
  if (!factor) return rewriter.decline("the product of the constants overflows, or is far larger than both");
  if (product_underflows(factor, *a, *b)) return rewriter.decline("the product of the constants underflows");
  return rewriter.replace(rewriter.register_new_node(rewriter.call<op::Mul>(x, factor)));
}

inline bool distribute_factor(Node x, Constant addend, Constant factor, Rewriter& rewriter) {
  const Tensor shift = folded_in_range<Times>(*addend, *factor);
  if (!shift) return rewriter.decline("the product of the constants overflows, or is far larger than both");
  const Node scaled = rewriter.register_new_node(rewriter.call<op::Mul>(x, factor));
  return rewriter.replace(rewriter.register_new_node(rewriter.call<op::Add>(scaled, shift)));
}

/// Outer(Inner(x, a), b), for constants a and b.
template <class Inner, class Outer, bool (*Fuse)(Node, Constant, Constant, Rewriter&)>
struct LinearPair {
  static constexpr auto x = any<"x">(is_float || is_integer);
  static constexpr auto pattern = call<Outer>(call<Inner>(x, constant<"a">).where(used_once), constant<"b">);
  static constexpr auto rewrite = Fuse;
};

}  // namespace detail

struct AddAddFusion : detail::LinearPair<op::Add, op::Add, detail::fuse_two_addends> {
  static constexpr Synopsis synopsis{"(x + a) + b", "x + (a + b)"};
};

/// This moves factors towards the layer that can absorb them.
struct AddMultiplyFusion : detail::LinearPair<op::Add, op::Mul, detail::distribute_factor> {
  static constexpr Synopsis synopsis{"(x + a) * b", "x * b + (a * b)"};
};

struct MultiplyMultiplyFusion : detail::LinearPair<op::Mul, op::Mul, detail::fuse_two_factors> {
  static constexpr Synopsis synopsis{"(x * a) * b", "x * (a * b)"};
};

/// A row of sums and products with constants becomes one product and one sum.
using LinOpSequenceFusion = GraphRewrite<AddAddFusion, AddMultiplyFusion, MultiplyMultiplyFusion>;

}  // namespace graft::passes
