#pragma once

#include <graft/ops/detail/checks.hpp>

namespace graft::op::ov {

/// `(query, key, value, [mask], [scale]) -> output`: An `op::Attention` whose leading axes broadcast, the
/// mask's too, and whose scale may be computed. The first three operands are each [..., length, size]. The
/// mask is ignored if it is a scalar, or with `causal`.
struct ScaledDotProductAttention {
  static constexpr Arity arity{3, 5};

  /// Whether a query sees only the keys up to its own position.
  bool causal = false;

  static void attributes(auto& self, auto& visit) { visit("causal", self.causal); }

  Type infer(Operands x) const {
    detail::ops::require_element_count(x[4], 1, "the scale");
    const bool has_mask = x[3] && !causal && !x[3].shape().has_rank(0);
    graft::Shape result{1, 1};
    for (std::size_t i = 0; i < (has_mask ? 4U : 3U); ++i) {
      if (!x[i].shape().has_rank()) return {x[0].element_type(), graft::Shape::unranked()};
      std::vector<Dim> dims = x[i].shape().dims();
      if (dims.size() < 2) detail::fail("operand ", i, " needs two axes, but has shape ", x[i].shape());
      if (i != 0) dims.end()[-2] = 1;
      if (i != 2) dims.back() = 1;
      result = broadcast(result, graft::Shape(dims));
    }
    return {x[0].element_type(), result};
  }
};

}  // namespace graft::op::ov
