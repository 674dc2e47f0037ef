#pragma once

#include <array>
#include <graft/eval/matrix.hpp>
#include <graft/ops/batched_gemm.hpp>

namespace graft::op {

inline Tensor evaluate(const BatchedGemm& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const std::int64_t rows = detail::eval::size_between(extents, 0, extents.size() - 1);
  const auto as_matrix = [&](const Tensor& tensor) {
    return tensor.reshaped({rows, tensor.extents().back()});
  };
  const std::array operands{as_matrix(detail::eval::swapped_factor(x[0], op.gemm.trans_a)), x[1],
                            x[2] ? as_matrix(detail::eval::expanded(x[2], extents)) : Tensor()};
  return evaluate(Gemm{op.gemm.alpha, op.gemm.beta, false, op.gemm.trans_b}, Inputs(operands))
      .reshaped(extents);
}

}  // namespace graft::op
