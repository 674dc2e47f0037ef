#pragma once

#include <graft/eval/detail/suppression.hpp>
#include <graft/ops/detection.hpp>

namespace graft::op {

inline Tensor evaluate(const NonMaxSuppression& op, Inputs x) {
  result_type(op, x);
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const detail::eval::Suppression rule{
      .centered = op.center_point_box,
      .most_for_each_class = detail::eval::scalar_or<std::int64_t>(x[2], 0),
      .overlap_limit = std::nextafter(detail::eval::scalar_or(x[3], 0.0F), infinity),
      .score_limit = detail::eval::scalar_or(x[4], -infinity)};
  return detail::eval::selected_indices(detail::eval::select_boxes(rule, x[0], x[1]));
}

}  // namespace graft::op
