#pragma once

// Suppression of boxes. All sizes are fixed, and places that nothing was selected for hold zeros.

#include <cmath>
#include <graft/formats/tflite/detail/flex_map.hpp>
#include <graft/formats/tflite/detail/running/building.hpp>

namespace graft::tflite::detail::running {

/// The best boxes of all classes, in `places` places.
class Selection {
 public:
  /// A box goes if an overlap reaches its limit, or its score does not pass its own.
  Selection(Builder& b, Node boxes, Node scores, Bits most_for_each_class, Node overlap_limit,
            Node score_limit, Bits places)
      : b_(b), places_(places) {
    call_ = b.call<op::ov::NonMaxSuppressionIEInternal>(boxes, scores, Tensor::scalar(most_for_each_class),
                                                        overlap_limit, score_limit);
    box_ = column(0, 2);
    is_taken_ = b.call<op::GreaterOrEqual>(box_, 0);
  }

  Node box() const { return box_; }
  Node category() const { return column(0, 1); }
  Node score() const { return column(1, 2); }

  /// `rows` has one for each place.
  Node or_zeros(Node rows) const {
    Extents sizes(rows.shape().rank(), 1);
    sizes[0] = places_;
    return b_.call<op::Where>(reshaped(b_, is_taken_, sizes), rows, b_.scalar(rows.element_type(), 0));
  }

  /// As a list of one.
  Node count(ElementType type) const {
    return b_.call(op::Cast{.to = type}, b_.call<op::Min>(b_.element(call_, 2), places_));
  }

 private:
  Node column(std::size_t result, Bits index) const {
    const Node found = b_.call(op::Gather{1}, b_.element(call_, result), Tensor::scalar(index));
    const Node none =
        b_.call<op::Expand>(Tensor::filled(found.element_type(), {}, -1), index_list({places_}));
    return part_of(b_, joined(b_, 0, {found, none}), 0, 0, places_);
  }

  Builder& b_;
  Bits places_;
  Node call_, box_, is_taken_;
};

template <bool GivesScores>
Effects suppression(Builder& b, X x) {
  const Bits most = positive(x.integer(2), "a greatest number of boxes of");
  if constexpr (GivesScores) {
    const Tensor& sigma = x.input(5).constant;
    require(sigma.size() == 1 && sigma.at(0) == 0, "with a sigma other than 0");
  }
  const auto alone = [&](Node value, const Extents& axes) -> Node {
    return b.call<op::Unsqueeze>(as_reals(b, value), index_list(axes));
  };
  const Node boxes = alone(shaped(x, 0, {Dim(), 4}), {0}), scores = alone(shaped(x, 1, {Dim()}), {0, 1});
  const Selection best(b, boxes, scores, most, operand(x, 3), operand(x, 4), most);
  Effects effects{{b.call(op::Cast{.to = ElementType::i32}, best.or_zeros(best.box()))}};
  if constexpr (GivesScores) effects.results.push_back(best.or_zeros(best.score()));
  effects.results.push_back(reshaped(b, best.count(ElementType::i32), {}));
  return effects;
}

/// TFLite_Detection_PostProcess, which ends an SSD.
class DetectionPostProcess {
 public:
  DetectionPostProcess(Builder& b, X x, std::string_view options)
      : b_(b), x_(x), options_(FlexMapReader(options).attributes()) {}

  Effects build() const {
    const Bits anchors = positive(x_.size(2, 0), "anchors to the number of");
    const Bits classes = count("num_classes"), given_classes = x_.size(1, 2);
    require(given_classes == classes || given_classes == classes + 1, "with scores for ", given_classes,
            " classes, of ", classes);
    const Node all_scores = as_reals(b_, shaped(x_, 1, {1, anchors, given_classes}));
    // The first may be the background's.
    const Node scores = part_of(b_, all_scores, 2, given_classes - classes, given_classes);
    const Node boxes = corners(anchors);
    const Bits most = count("max_detections"), for_each_box = count("max_classes_per_detection");
    const Bits places = positive(most * for_each_box, "detections to the number of");
    const bool is_regular = number("use_regular_nms", 0) != 0;
    const Node contest = is_regular
                             ? Node(b_.call(op::Transpose{{0, 2, 1}}, scores))
                             : reshaped(b_, b_.call<op::ReduceMax>(scores, index_list({2})), {1, 1, -1});
    // Here a box stays at either threshold.
    const Node overlap_limit = next_to("nms_iou_threshold", INFINITY);
    const Selection best(b_, boxes, contest, is_regular ? count("detections_per_class", 100) : most,
                         overlap_limit, next_to("nms_score_threshold", -INFINITY), most);
    const auto picked = [&](Node table) -> Node {
      return b_.call<op::Gather>(reshaped(b_, table, {anchors, -1}), best.box());
    };
    std::vector<Node> found{picked(boxes)};
    if (is_regular) {
      found.insert(found.end(), {best.category(), best.score()});
    } else {
      // The kernel leaves gaps if it has fewer classes than places for them.
      require(for_each_box <= classes, "with more classes for each detection than there are");
      const Node top = b_.call<op::TopK>(picked(scores), index_list({for_each_box}));
      found = {b_.call<op::Tile>(found[0], index_list({1, for_each_box})), b_.element(top, 1),
               b_.element(top, 0)};
    }
    const auto filled = [&](Node rows, const Extents& sizes) {
      const Node list = reshaped(b_, best.or_zeros(b_.call(op::Cast{.to = ElementType::f32}, rows)), {-1});
      const Bits missing = (is_regular ? places - most : 0) * (sizes.size() == 3 ? 4 : 1);
      return reshaped(b_, b_.call<op::Pad>(list, index_list({0, missing})), sizes);
    };
    return {{filled(found[0], {1, places, 4}), filled(found[1], {1, places}), filled(found[2], {1, places}),
             best.count(ElementType::f32)}};
  }

 private:
  double number(std::string_view name, std::optional<double> fallback = {}) const {
    for (const Attribute& option : options_) {
      if (option.name != name) continue;
      if (const auto* real = std::get_if<float>(&option.value)) return *real;
      const auto* integer = std::get_if<Bits>(&option.value);
      require(integer != nullptr, "with option ", quote(name), " not a number");
      return static_cast<double>(*integer);
    }
    require(fallback.has_value(), "without option ", quote(name));
    return *fallback;
  }

  Bits count(std::string_view name, std::optional<double> fallback = {}) const {
    const double value = number(name, fallback);
    require(std::abs(value) <= INT32_MAX, "with ", name, " ", value);
    return positive(static_cast<Bits>(value), name);
  }

  Node next_to(std::string_view name, float towards) const {
    return b_.constant(Tensor::scalar(std::nextafter(static_cast<float>(number(name)), towards)));
  }

  /// [1, anchors, 4], from each anchor's centre and size, and how far the box is from those.
  Node corners(Bits anchors) const {
    const Node given = as_reals(b_, shaped(x_, 0, {1, anchors, Dim()}));
    const Node priors = as_reals(b_, shaped(x_, 2, {anchors, 4}));
    std::vector<float> scales;
    for (const char* name : {"y_scale", "x_scale", "h_scale", "w_scale"})
      scales.push_back(static_cast<float>(number(name)));
    require(x_.size(0, 2) >= 4, "with boxes of fewer than 4 numbers");
    const Node steps = b_.call<op::Div>(part_of(b_, given, 2, 0, 4), Tensor::list(scales));
    const Node size = part_of(b_, priors, 1, 2, 4);
    const Node shift = b_.call<op::Mul>(part_of(b_, steps, 2, 0, 2), size);
    const Node centre = b_.call<op::Add>(shift, part_of(b_, priors, 1, 0, 2));
    const Node growth = b_.call<op::Exp>(part_of(b_, steps, 2, 2, 4));
    const Node half = b_.call<op::Mul>(growth, b_.call<op::Mul>(size, 0.5));
    return joined(b_, 2, {b_.call<op::Sub>(centre, half), b_.call<op::Add>(centre, half)});
  }

  Builder& b_;
  X x_;
  std::vector<Attribute> options_;
};

}  // namespace graft::tflite::detail::running
