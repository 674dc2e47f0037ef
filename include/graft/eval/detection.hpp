#pragma once

#include <graft/eval/detail/suppression.hpp>
#include <graft/ops/detection.hpp>

namespace graft::op {

inline Tensor evaluate(const NonMaxSuppression& op, Inputs x) {
  result_type(op, x);
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const detail::Suppression rule{.centered = op.center_point_box,
                                 .most_for_each_class = detail::scalar_or<std::int64_t>(x[2], 0),
                                 .overlap_limit = std::nextafter(detail::scalar_or(x[3], 0.0F), infinity),
                                 .score_limit = detail::scalar_or(x[4], -infinity)};
  return detail::selected_indices(detail::select_boxes(rule, x[0], x[1]));
}

}  // namespace graft::op
