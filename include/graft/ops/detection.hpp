#pragma once

#include <graft/ops/detail/checks.hpp>

namespace graft {
namespace detail::ops {

inline void require_suppression_operands(Operands x) {
  require_rank(x[0], 3, "the boxes");
  require_rank(x[1], 3, "the scores");
  if (equal(x[0].shape()[2], 4) == Truth::no)
    fail("a box must have 4 numbers, but the boxes are ", x[0].type());
  unify(x[0].shape()[0], x[1].shape()[0], "the batch sizes");
  unify(x[0].shape()[1], x[1].shape()[2], "the numbers of boxes and scores");
  for (const Node limit : x.after(2)) require_element_count(limit, 1, "each limit");
}

}  // namespace detail::ops

namespace op {

/// `(boxes, scores, [most_per_class], [overlap_threshold], [score_threshold]) -> selected`: Selects among
/// boxes [N,B,4] by their scores [N,C,B], and gives rows of (batch, class, box), best first within a class. A
/// box is dropped if its intersection over union with a better one is above the overlap threshold.
struct NonMaxSuppression {
  static constexpr Arity arity{2, 5};

  /// Whether a box is (x, y, width, height) about its centre, rather than two opposite corners.
  bool center_point_box = false;

  static void attributes(auto& self, auto& visit) { visit("center_point_box", self.center_point_box); }

  Type infer(Operands x) const {
    detail::ops::require_suppression_operands(x);
    return {ElementType::i64, {Dim(), 3}};
  }
};

/// This header's node types. The list may grow.
using DetectionOps = TypeList<NonMaxSuppression>;

}  // namespace op
}  // namespace graft
