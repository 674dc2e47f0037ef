#pragma once

// OpenVINO's detection layers. Its suppressions differ from ONNX's: a box goes if its overlap with a better
// one reaches the threshold, and an omitted score threshold is 0.

#include <array>
#include <graft/ops/detail/cost.hpp>
#include <graft/ops/detection.hpp>
#include <string>
#include <string_view>

namespace graft {
namespace op::ov {

/// Two opposite corners, or (x, y, width, height) about the centre.
enum class BoxEncoding : std::uint8_t { corner, center };

constexpr std::array<std::string_view, 2> enum_names(BoxEncoding) { return {"corner", "center"}; }

}  // namespace op::ov

namespace detail::ops {

/// The attributes that OpenVINO's suppressions share.
struct SuppressionSettings {
  op::ov::BoxEncoding box_encoding = op::ov::BoxEncoding::corner;
  /// Whether all rows are sorted by score, rather than by batch and class first.
  bool sort_result_descending = true;
  ElementType output_type = ElementType::i64;

  static void attributes(auto& self, auto& visit) {
    visit("box_encoding", self.box_encoding);
    visit("sort_result_descending", self.sort_result_descending);
    visit("output_type", self.output_type);
  }
};

/// (indices, scores, count)
inline Type infer_suppression(const SuppressionSettings& settings, Operands x, const Dim& rows) {
  require_suppression_operands(x);
  if (!holds_sizes(settings.output_type)) fail("the indices cannot be of type ", settings.output_type);
  return Type::tuple(
      {{settings.output_type, {rows, 3}}, {ElementType::f32, {rows, 3}}, {settings.output_type, {1}}});
}

/// The most rows that a suppression can select.
inline Dim most_selected_rows(Operands x) {
  const auto limit = x[2].as<Constant>();
  if (x[2] && (!limit || limit->size() != 1)) return {};
  const Dim boxes = x[0].shape()[1].is_constant() ? x[0].shape()[1] : x[1].shape()[2];
  const Dim for_each_class = min(boxes, limit ? std::max<std::int64_t>(limit->at<std::int64_t>(0), 0) : 0);
  return for_each_class * x[1].shape()[1] * x[1].shape()[0];
}

}  // namespace detail::ops

namespace op::ov {

/// `(boxes, scores, [most_per_class], [overlap_threshold], [score_threshold]) -> selected`: Versions 1, 3 and
/// 4: the first result of NonMaxSuppression5, without a sigma. Their definitions fill it up to a fixed number
/// of rows, but OpenVINO gives the selected rows alone, and so does this.
struct NonMaxSuppression1 : detail::ops::SuppressionSettings {
  static constexpr Arity arity{2, 5};

  Type infer(Operands x) const { return detail::ops::infer_suppression(*this, x, {}).members()[0]; }
};

/// `(boxes, scores, [most_per_class], [overlap_threshold], [score_threshold], [sigma]) -> (selected,
/// selected_scores, count)`: Versions 5 and 9. Selects among boxes [N,B,4] by their scores [N,C,B], and gives
/// rows of (batch, class, box), rows of (batch, class, score), and their number. With a sigma above 0 an
/// overlap lowers a box's score instead, by a factor of exp(-overlap^2 / (2 * sigma)).
struct NonMaxSuppression5 : detail::ops::SuppressionSettings {
  static constexpr Arity arity{2, 6};

  Type infer(Operands x) const { return detail::ops::infer_suppression(*this, x, {}); }
};

/// `(boxes, scores, most_per_class, overlap_threshold, score_threshold, [sigma]) -> (selected,
/// selected_scores, count)`: NonMaxSuppression5 with its rows filled up with -1, to the most that it could
/// select.
struct NonMaxSuppressionIEInternal : detail::ops::SuppressionSettings {
  static constexpr Arity arity{5, 6};

  Type infer(Operands x) const {
    return detail::ops::infer_suppression(*this, x, detail::ops::most_selected_rows(x));
  }
};

/// `(scores, deltas, image_info) -> boxes`: Moves A anchor boxes at each position by their deltas
/// [N,4*A,H,W], and gives the best `post_nms_topn` of each image, by their scores [N,2*A,H,W], as rows of
/// (batch, x0, y0, x1, y1). `image_info` holds the image's height and width, and one or two scales. Unused
/// rows are 0, but for a batch of -1 in the first.
struct Proposal {
  static constexpr Arity arity{3};

  /// The side of the square from which anchors are made.
  std::int64_t base_size = 1;
  /// How many of the best boxes enter the suppression.
  std::int64_t pre_nms_topn = 1;
  /// How many rows each image gets.
  std::int64_t post_nms_topn = 1;
  /// A box is dropped if its overlap with a better one is above this.
  float nms_thresh = 0;
  /// The image's pixels from one position to the next.
  std::int64_t feat_stride = 1;
  /// A box with a side below this, times the image's scale, gets a score of 0.
  std::int64_t min_size = 1;
  /// There is an anchor for each ratio and scale.
  std::vector<float> ratio = {};
  std::vector<float> scale = {};
  /// Whether boxes are cut to the image before the suppression.
  bool clip_before_nms = true;
  /// Whether they are cut to it afterwards.
  bool clip_after_nms = false;
  /// Whether the coordinates are divided by the image's sizes.
  bool normalize = false;
  /// Divides the deltas of widths and heights.
  float box_size_scale = 1;
  /// Divides the deltas of centres.
  float box_coordinate_scale = 1;
  /// Empty for Caffe's conventions, or "tensorflow".
  std::string framework = {};
  /// Whether it is version 4, which gives a tuple of the rows and their scores.
  bool with_scores = false;

  static void attributes(auto& self, auto& visit) {
    visit("base_size", self.base_size);
    visit("pre_nms_topn", self.pre_nms_topn);
    visit("post_nms_topn", self.post_nms_topn);
    visit("nms_thresh", self.nms_thresh);
    visit("feat_stride", self.feat_stride);
    visit("min_size", self.min_size);
    visit("ratio", self.ratio);
    visit("scale", self.scale);
    visit("clip_before_nms", self.clip_before_nms);
    visit("clip_after_nms", self.clip_after_nms);
    visit("normalize", self.normalize);
    visit("box_size_scale", self.box_size_scale);
    visit("box_coordinate_scale", self.box_coordinate_scale);
    visit("framework", self.framework);
    visit("with_scores", self.with_scores);
  }

  Type infer(Operands x) const {
    detail::ops::require_rank(x[0], 4, "the scores");
    detail::ops::require_rank(x[1], 4, "the deltas");
    const ElementType type = x[0].element_type();
    const Dim batch = detail::ops::unify(x[0].shape()[0], x[1].shape()[0], "the batch sizes");
    const Dim rows = batch * detail::ops::checked_size(post_nms_topn);
    const Type boxes(type, {rows, 5});
    return with_scores ? Type::tuple({boxes, {type, {rows}}}) : boxes;
  }
  Cost cost(Operands x, const Type& /*result*/) const {
    return {0, detail::ops::bulk_of(x[0].shape()) * detail::ops::length_of(post_nms_topn)};
  }
};

/// This header's node types. The list may grow.
using DetectionOps = TypeList<NonMaxSuppression1, NonMaxSuppression5, NonMaxSuppressionIEInternal, Proposal>;

}  // namespace op::ov
}  // namespace graft
