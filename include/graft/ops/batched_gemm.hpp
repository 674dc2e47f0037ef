#pragma once

#include <graft/ops/detail/cost.hpp>
#include <graft/ops/matrix.hpp>

namespace graft::op {

/// `(a, b, [c]) -> y`: A Gemm whose first factor may have any rank, as from opset 29: each of its rows is
/// multiplied by the one matrix. `trans_a` swaps its last two axes, if it has two.
struct BatchedGemm {
  static constexpr Arity arity{2, 3};

  /// Its attributes.
  Gemm gemm = {};

  static void attributes(auto& self, auto& visit) { Gemm::attributes(self.gemm, visit); }

  Type infer(Operands x) const {
    detail::ops::require_rank(x[1], 2, "the second factor");
    detail::ops::require_rank_at_least(x[0], 1, "the first factor");
    const ElementType type = common_element_type(x);
    if (!x[0].shape().has_rank()) return {type, graft::Shape::unranked()};
    std::vector<Dim> dims = detail::ops::factor_shape(x[0].shape(), gemm.trans_a).dims();
    detail::ops::require_inner_sizes(dims.back(), x[1].shape()[gemm.trans_b ? 1 : 0], x);
    dims.back() = x[1].shape()[gemm.trans_b ? 0 : 1];
    Type result(type, std::move(dims));
    detail::ops::require_broadcasts_into(x[2], result.shape(), "the addend");
    return result;
  }
  Cost cost(Operands x, const Type& result) const { return detail::ops::product_cost(x[1], result); }
};

}  // namespace graft::op
