#pragma once

#include <graft/ops/detail/checks.hpp>
#include <graft/ops/detail/cost.hpp>

namespace graft {
namespace detail::ops {

/// The axes before the last two.
inline Shape batch_shape(const Shape& shape) {
  return std::vector<Dim>(shape.dims().begin(), shape.dims().end() - (shape.rank() > 1 ? 2 : 1));
}

inline void require_inner_sizes(const Dim& left, const Dim& right, Operands x) {
  if (equal(left, right) == Truth::no)
    fail("matrices of shapes ", x[0].shape(), " and ", x[1].shape(), " cannot be multiplied");
}

/// With the last two axes swapped if `swap` is set and there are two.
inline Shape factor_shape(const Shape& shape, bool swap) {
  if (!swap || shape.dims().size() < 2) return shape;
  std::vector<Dim> dims = shape.dims();
  std::swap(dims[dims.size() - 2], dims.back());
  return dims;
}

inline Shape matmul_shape(Operands x, bool transpose_a = false, bool transpose_b = false) {
  for (const Node operand : x) require_rank_at_least(operand, 1, "each operand");
  const Shape a = factor_shape(x[0].shape(), transpose_a);
  const Shape b = factor_shape(x[1].shape(), transpose_b);
  if (!a.has_rank() || !b.has_rank()) return Shape::unranked();
  require_inner_sizes(a[-1], b[b.rank() > 1 ? -2 : -1], x);
  std::vector<Dim> dims = broadcast(batch_shape(a), batch_shape(b)).dims();
  if (a.rank() > 1) dims.push_back(a[-2]);
  if (b.rank() > 1) dims.push_back(b[-1]);
  return dims;
}

}  // namespace detail::ops

namespace op {

/// `(a, b) -> y`: NumPy's matmul: leading axes broadcast, and a list is a row on the left or a column on the
/// right.
struct MatMul {
  static constexpr Arity arity{2};

  Type infer(Operands x) const { return {common_element_type(x), detail::ops::matmul_shape(x)}; }
  Cost cost(Operands x, const Type& result) const { return detail::ops::product_cost(x[1], result); }
};

/// `(a, b) -> y`: A MatMul that first swaps the last two axes of an operand, unless that is a list. Where
/// neither flag would be set, readers and rules make a MatMul.
struct TransposedMatMul {
  static constexpr Arity arity{2};

  bool transpose_a = false;
  bool transpose_b = false;

  static void attributes(auto& self, auto& visit) {
    visit("transpose_a", self.transpose_a);
    visit("transpose_b", self.transpose_b);
  }

  Type infer(Operands x) const {
    return {common_element_type(x), detail::ops::matmul_shape(x, transpose_a, transpose_b)};
  }
  Cost cost(Operands x, const Type& result) const { return detail::ops::product_cost(x[1], result); }
};

/// `(a, b, [c]) -> y`: alpha * a * b + beta * c, for matrices a and b, each transposed if asked. Opset 29's
/// Gemm on another or an unknown rank is read as a `BatchedGemm`.
struct Gemm {
  static constexpr Arity arity{2, 3};

  float alpha = 1;
  float beta = 1;
  bool trans_a = false;
  bool trans_b = false;

  static void attributes(auto& self, auto& visit) {
    visit("alpha", self.alpha);
    visit("beta", self.beta);
    visit("transA", self.trans_a);
    visit("transB", self.trans_b);
  }

  Type infer(Operands x) const {
    detail::ops::require_rank(x[0], 2, "each factor");
    detail::ops::require_rank(x[1], 2, "each factor");
    detail::ops::require_inner_sizes(x[0].shape()[trans_a ? 0 : 1], x[1].shape()[trans_b ? 1 : 0], x);
    Type result(common_element_type(x), {x[0].shape()[trans_a ? 1 : 0], x[1].shape()[trans_b ? 0 : 1]});
    detail::ops::require_broadcasts_into(x[2], result.shape(), "the addend");
    return result;
  }
  Cost cost(Operands x, const Type& result) const { return detail::ops::product_cost(x[1], result); }
};

/// This header's node types. The list may grow.
using MatrixOps = TypeList<MatMul, TransposedMatMul, Gemm>;

}  // namespace op
}  // namespace graft
