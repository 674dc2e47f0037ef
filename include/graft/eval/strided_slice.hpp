#pragma once

#include <graft/eval/detail/copy.hpp>
#include <graft/eval/inputs.hpp>
#include <graft/ops/strided_slice.hpp>

namespace graft::op {

inline Tensor evaluate(const StridedSlice& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const auto slice = detail::ops::resolve_strided_slice(op, detail::eval::TensorsAsOperands(x).operands());
  const auto layout = slice ? slice->layout(x[0].extents()) : std::nullopt;
  if (!layout) detail::fail("the bounds cannot be read");
  return detail::eval::copy_strided(x[0], *slice->counts().extents(), *layout).reshaped(extents);
}

}  // namespace graft::op
