#pragma once

#include <graft/ops/detail/checks.hpp>

namespace graft::op::ov {

/// (query, key, value, mask, scale), the first three each [batch, heads, length, size]: the output of an
/// `op::Attention` whose scale is computed. The mask is ignored if it is a scalar, or with `causal`.
struct ScaledDotProductAttention {
  static constexpr Arity arity{5};

  bool causal = false;

  static void attributes(auto& self, auto& visit) { visit("causal", self.causal); }

  Type infer(Operands x) const {
    for (std::size_t i = 0; i < 3; ++i) detail::ops::require_rank(x[i], 4, "a query, key or value");
    detail::ops::require_element_count(x[4], 1, "the scale");
    const graft::Shape& query = x[0].shape();
    return {x[0].element_type(), {query[0], query[1], query[2], x[2].shape()[3]}};
  }
};

}  // namespace graft::op::ov
