#pragma once

#include <graft/eval/detail/cast.hpp>
#include <graft/eval/detail/proposal.hpp>

namespace graft {
namespace detail::eval {

/// (indices, scores, count), with rows of -1 up to `least_rows`.
inline std::vector<Tensor> run_suppression(const SuppressionSettings& settings, Inputs x,
                                           std::int64_t least_rows = 0) {
  const Suppression rule{.centered = settings.box_encoding == op::ov::BoxEncoding::center,
                         .most_for_each_class = scalar_or<std::int64_t>(x[2], 0),
                         .overlap_limit = scalar_or(x[3], 0.0F),
                         .score_limit = scalar_or(x[4], 0.0F),
                         .sigma = scalar_or(x[5], 0.0F)};
  std::vector<SelectedBox> selected = select_boxes(rule, x[0], x[1]);
  if (settings.sort_result_descending) sort_by_score(selected);
  const std::int64_t count = std::ssize(selected);
  selected.resize(static_cast<std::size_t>(std::max(count, least_rows)), {-1, -1, -1, -1});
  std::vector<float> scores;
  for (const SelectedBox& one : selected)
    scores.insert(scores.end(), {static_cast<float>(one.batch), static_cast<float>(one.category), one.score});
  return {cast(selected_indices(selected), settings.output_type),
          Tensor::of({std::ssize(selected), 3}, scores),
          cast(Tensor::list<std::int64_t>({count}), settings.output_type)};
}

inline std::vector<Tensor> run_proposal(const op::ov::Proposal& op, Inputs x) {
  const Proposer proposer(op, x);
  const std::int64_t rows = *(Dim(x[0].extents()[0]) * op.post_nms_topn).constant();
  std::vector<float> boxes(element_count(Extents{rows, 5}));
  std::vector<float> scores(boxes.size() / 5);
  for (std::int64_t batch = 0; batch * op.post_nms_topn < rows; ++batch) {
    const std::vector<ProposedBox> proposed = proposer.propose(batch);
    auto row = boxes.begin() + batch * op.post_nms_topn * 5;
    auto next_score = scores.begin() + batch * op.post_nms_topn;
    for (const auto& [box, score] : proposed) {
      for (const float value : {static_cast<float>(batch), box.low[0], box.low[1], box.high[0], box.high[1]})
        *row++ = value;
      *next_score++ = score;
    }
    if (std::ssize(proposed) < op.post_nms_topn) *row = -1;
  }
  std::vector results{cast(Tensor::of({rows, 5}, boxes), x[0].element_type())};
  if (op.with_scores) results.push_back(cast(Tensor::list(scores), x[0].element_type()));
  return results;
}

}  // namespace detail::eval

namespace op::ov {

inline Tensor evaluate(const NonMaxSuppression1& op, Inputs x) {
  result_type(op, x);
  return detail::eval::run_suppression(op, x)[0];
}

inline std::vector<Tensor> evaluate(const NonMaxSuppression5& op, Inputs x) {
  result_type(op, x);
  return detail::eval::run_suppression(op, x);
}

inline std::vector<Tensor> evaluate(const NonMaxSuppressionIEInternal& op, Inputs x) {
  return detail::eval::run_suppression(op, x, detail::eval::extents_of(result_type(op, x).members()[0])[0]);
}

inline std::vector<Tensor> evaluate(const Proposal& op, Inputs x) {
  const Type type = result_type(op, x);
  detail::eval::extents_of(op.with_scores ? type.members()[0] : type);
  return detail::eval::run_proposal(op, x);
}

}  // namespace op::ov
}  // namespace graft
