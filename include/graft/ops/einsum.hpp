#pragma once

#include <graft/ops/detail/cost.hpp>
#include <graft/ops/detail/einsum_equation.hpp>

namespace graft {
namespace detail::ops {

inline Shape einsum_shape(const std::string& equation, Operands x) {
  const auto labels = parse_einsum(equation, x);
  if (!labels) return Shape::unranked();
  for (const std::string& term : labels->inputs) {
    for (const char label : term) einsum_label_size(*labels, label, x);
  }
  std::vector<Dim> dims;
  for (const char label : labels->output) dims.push_back(einsum_label_size(*labels, label, x));
  return dims;
}

}  // namespace detail::ops

namespace op {

/// `(factors...) -> y`: NumPy's einsum: the product of the operands, summed over the labels that the result
/// lacks.
struct Einsum {
  static constexpr Arity arity{1, Arity::unlimited};

  /// Such as "ij,jk->ik".
  std::string equation = {};

  static void attributes(auto& self, auto& visit) { visit("equation", self.equation); }

  Type infer(Operands x) const { return {common_element_type(x), detail::ops::einsum_shape(equation, x)}; }
  Cost cost(Operands x, const Type& /*result*/) const {
    const auto labels = detail::ops::parse_einsum(equation, x);
    const std::string all = labels ? detail::join(labels->inputs, "") : "";
    double steps = 1;
    for (std::size_t i = 0; i < all.size(); ++i)
      steps *= all.find(all[i]) == i
                   ? detail::ops::length_of(detail::ops::einsum_label_size(*labels, all[i], x))
                   : 1;
    return {steps, 0, x.size() > 2 ? steps : 0};
  }
};

}  // namespace op
}  // namespace graft
