#pragma once

#include <graft/eval/detail/suppression.hpp>
#include <graft/ops/ov/detection.hpp>

namespace graft::detail::eval {

struct ProposedBox {
  DetectionBox box;
  float score;
};

/// The boxes that a Proposal gives. Axis 0 is x, except that TensorFlow's conventions put y there.
class Proposer {
 public:
  Proposer(const op::ov::Proposal& op, Inputs x)
      : op_(op), scores_(x[0]), deltas_(x[1]), tensorflow_(op.framework == "tensorflow") {
    if (!tensorflow_ && !op.framework.empty()) fail("there is no framework ", quote(op.framework));
    const Tensor& image = x[2];
    if (image.size() != 3 && image.size() != 4)
      fail("the image's description must have 3 or 4 elements, but is ", image.describe());
    image_ = {image.at<float>(tensorflow_ ? 0 : 1), image.at<float>(tensorflow_ ? 1 : 0)};
    const auto least = static_cast<float>(op.min_size);
    least_ = {least * image.at<float>(image.size() - 1), least * image.at<float>(2)};
    for (const float ratio : op.ratio) {
      for (const float scale : op.scale) anchors_.push_back(anchor(ratio, scale));
    }
    require_channels(scores_, 2);
    require_channels(deltas_, 4);
  }

  /// Best first.
  std::vector<ProposedBox> propose(std::int64_t batch) const {
    std::vector<ProposedBox> kept;
    for (const ProposedBox& next : best_candidates(batch)) {
      const auto hides = [&](const ProposedBox& better) {
        return box_overlap(better.box, next.box, margin()) > op_.nms_thresh;
      };
      if (std::ssize(kept) < op_.post_nms_topn && std::none_of(kept.begin(), kept.end(), hides))
        kept.push_back(next);
    }
    for (ProposedBox& one : kept) {
      if (op_.clip_after_nms) clip(one.box, 0);
      for (std::size_t axis = 0; op_.normalize && axis < 2; ++axis) {
        one.box.low[axis] /= image_[axis];
        one.box.high[axis] /= image_[axis];
      }
    }
    return kept;
  }

 private:
  /// Caffe's boxes include their last pixel.
  float margin() const { return tensorflow_ ? 0 : 1; }

  void require_channels(const Tensor& map, std::int64_t for_each_anchor) const {
    Extents wanted = scores_.extents();
    wanted[1] = for_each_anchor * std::ssize(anchors_);
    if (map.extents() != wanted)
      fail(anchors_.size(), " anchors need shape ", Shape(wanted), ", but an operand is ", map.describe());
  }

  DetectionBox anchor(float ratio, float scale) const {
    const auto rounded = [&](float side) { return tensorflow_ ? side : std::round(side); };
    const auto base = static_cast<float>(op_.base_size);
    const float width = rounded(std::sqrt(base * base / ratio));
    const float half_width = (width * scale - margin()) / 2;
    const float half_height = (rounded(width * ratio) * scale - margin()) / 2;
    const float center = tensorflow_ ? 0 : (base - 1) / 2;
    return {{center - half_width, center - half_height}, {center + half_width, center + half_height}};
  }

  void clip(DetectionBox& box, float inset) const {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      for (float* bound : {&box.low[axis], &box.high[axis]})
        *bound = std::max(0.0F, std::min(*bound, image_[axis] - inset));
    }
  }

  /// (batch, row, column)
  using Position = std::array<std::int64_t, 3>;

  static float at(const Tensor& map, const Position& position, std::size_t channel) {
    const Extents& extents = map.extents();
    const std::int64_t plane = position[0] * extents[1] + static_cast<std::int64_t>(channel);
    return map.at<float>(
        static_cast<std::size_t>((plane * extents[2] + position[1]) * extents[3] + position[2]));
  }

  DetectionBox placed_anchor(const Position& position, std::size_t index) const {
    DetectionBox box = anchors_[index];
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const auto cells = static_cast<float>(position[tensorflow_ ? 1 + axis : 2 - axis]);
      box.low[axis] += cells * static_cast<float>(op_.feat_stride);
      box.high[axis] += cells * static_cast<float>(op_.feat_stride);
    }
    if (tensorflow_) clip(box, 0);
    return box;
  }

  ProposedBox candidate(const Position& position, std::size_t index) const {
    DetectionBox box = placed_anchor(position, index);
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const float side = box.high[axis] - box.low[axis] + margin();
      const float shift = at(deltas_, position, 4 * index + axis) / op_.box_coordinate_scale;
      const float growth = std::exp(at(deltas_, position, 4 * index + 2 + axis) / op_.box_size_scale);
      const float center = box.low[axis] + side / 2 + shift * side;
      box.low[axis] = center - growth * side / 2;
      box.high[axis] = center + growth * side / 2;
    }
    if (op_.clip_before_nms) clip(box, margin());
    const auto is_large = [&](std::size_t axis) {
      return box.high[axis] - box.low[axis] + margin() >= least_[axis];
    };
    const float score = at(scores_, position, anchors_.size() + index);
    return {box, is_large(0) && is_large(1) && !std::isnan(score) ? score : 0};
  }

  std::vector<ProposedBox> best_candidates(std::int64_t batch) const {
    std::vector<ProposedBox> all;
    for (std::int64_t row = 0; scores_.size() != 0 && row < scores_.extents()[2]; ++row) {
      for (std::int64_t column = 0; column < scores_.extents()[3]; ++column) {
        for (std::size_t i = 0; i < anchors_.size(); ++i) all.push_back(candidate({batch, row, column}, i));
      }
    }
    sort_by_score(all);
    all.resize(std::min(all.size(), static_cast<std::size_t>(op_.pre_nms_topn)));
    return all;
  }

  const op::ov::Proposal& op_;
  const Tensor& scores_;
  const Tensor& deltas_;
  bool tensorflow_;
  std::array<float, 2> image_{};
  std::array<float, 2> least_{};
  std::vector<DetectionBox> anchors_;
};

}  // namespace graft::detail::eval
