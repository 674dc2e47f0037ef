#pragma once

// Non-maximum suppression in single precision, in which runtimes decide the ties.

#include <algorithm>
#include <cmath>
#include <graft/eval/detail/cast.hpp>
#include <graft/eval/inputs.hpp>
#include <limits>
#include <utility>

namespace graft::detail::eval {

/// The least and the greatest coordinate on each of two axes.
struct DetectionBox {
  std::array<float, 2> low;
  std::array<float, 2> high;
};

/// Intersection over union. `margin` adds to every side's length, for coordinates that count pixels.
inline float box_overlap(const DetectionBox& a, const DetectionBox& b, float margin = 0) {
  float shared = 1;
  float area_a = 1;
  float area_b = 1;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const float side = std::min(a.high[axis], b.high[axis]) - std::max(a.low[axis], b.low[axis]);
    if (side < 0) return 0;
    shared *= side + margin;
    area_a *= a.high[axis] - a.low[axis] + margin;
    area_b *= b.high[axis] - b.low[axis] + margin;
  }
  return shared > 0 ? shared / (area_a + area_b - shared) : 0;
}

inline std::vector<DetectionBox> detection_boxes(const Tensor& numbers, bool centered) {
  std::vector<DetectionBox> boxes(numbers.size() / 4);
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const auto first = numbers.at<float>(4 * i + axis);
      const auto second = numbers.at<float>(4 * i + 2 + axis);
      boxes[i].low[axis] = centered ? first - second / 2 : std::min(first, second);
      boxes[i].high[axis] = centered ? first + second / 2 : std::max(first, second);
    }
  }
  return boxes;
}

struct SelectedBox {
  std::int64_t batch;
  std::int64_t category;
  std::int64_t box;
  float score;
};

struct Suppression {
  bool centered = false;
  std::int64_t most_for_each_class = 0;
  /// A box goes at this overlap with a better one, or more.
  float overlap_limit = 0;
  /// A box goes at this score, or less.
  float score_limit = 0;
  /// If above 0, overlaps lower scores instead.
  float sigma = 0;
};

template <class T>
T scalar_or(const Tensor& tensor, T omitted) {
  return tensor ? tensor.at<T>(0) : omitted;
}

/// Best first, and otherwise in the order given. No score may be NaN.
template <class Scored>
void sort_by_score(std::vector<Scored>& items) {
  std::vector<std::pair<float, std::size_t>> keys(items.size());
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = {-items[i].score, i};
  std::sort(keys.begin(), keys.end());
  const std::vector<Scored> unsorted = items;
  for (std::size_t i = 0; i < keys.size(); ++i) items[i] = unsorted[keys[i].second];
}

/// Appends each candidate that no better one of those appended overlaps too much.
inline void select_apart(const Suppression& rule, const DetectionBox* boxes,
                         std::vector<SelectedBox> candidates, std::vector<SelectedBox>& selected) {
  sort_by_score(candidates);
  std::vector<DetectionBox> taken;
  for (const SelectedBox& next : candidates) {
    if (std::ssize(taken) >= rule.most_for_each_class) return;
    const DetectionBox& box = boxes[next.box];
    const auto covers = [&](const DetectionBox& better) {
      return box_overlap(better, box) >= rule.overlap_limit;
    };
    if (std::any_of(taken.begin(), taken.end(), covers)) continue;
    taken.push_back(box);
    selected.push_back(next);
  }
}

/// Moves the best of the candidates to `selected`, one by one, and lowers the scores of those it overlaps.
inline void select_softly(const Suppression& rule, const DetectionBox* boxes,
                          std::vector<SelectedBox> candidates, std::vector<SelectedBox>& selected) {
  const auto is_too_weak = [&](const SelectedBox& one) { return !(one.score > rule.score_limit); };
  const auto is_weaker = [](const SelectedBox& a, const SelectedBox& b) { return a.score < b.score; };
  for (std::int64_t taken = 0; taken < rule.most_for_each_class; ++taken) {
    std::erase_if(candidates, is_too_weak);
    if (candidates.empty()) return;
    const SelectedBox best = *std::max_element(candidates.begin(), candidates.end(), is_weaker);
    selected.push_back(best);
    for (SelectedBox& other : candidates) {
      const float overlap = box_overlap(boxes[best.box], boxes[other.box]);
      other.score *= std::exp(-0.5F * overlap * overlap / rule.sigma);
      if (other.box == best.box) other.score = std::numeric_limits<float>::quiet_NaN();
    }
  }
}

/// By batch, then class, then score. The shapes must have been checked.
inline std::vector<SelectedBox> select_boxes(const Suppression& rule, const Tensor& numbers,
                                             const Tensor& scores) {
  const std::vector<DetectionBox> boxes = detection_boxes(numbers, rule.centered);
  const std::int64_t count = scores.extents()[2];
  std::vector<SelectedBox> selected;
  const Tensor reals = cast(scores, ElementType::f32);
  const std::span all = reals.span<float>();
  const auto select = rule.sigma > 0 ? select_softly : select_apart;
  std::size_t next = 0;
  for (std::int64_t batch = 0; next < scores.size(); ++batch) {
    for (std::int64_t category = 0; category < scores.extents()[1]; ++category) {
      std::vector<SelectedBox> candidates;
      for (std::int64_t box = 0; box < count; ++box, ++next) {
        if (all[next] > rule.score_limit) candidates.push_back({batch, category, box, all[next]});
      }
      select(rule, boxes.data() + batch * count, std::move(candidates), selected);
    }
  }
  return selected;
}

/// Rows of (batch, class, box).
inline Tensor selected_indices(const std::vector<SelectedBox>& selected) {
  std::vector<std::int64_t> values;
  for (const SelectedBox& one : selected) values.insert(values.end(), {one.batch, one.category, one.box});
  return Tensor::of({std::ssize(selected), 3}, values);
}

}  // namespace graft::detail::eval
