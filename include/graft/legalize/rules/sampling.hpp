#pragma once

// Sampling at places that only the run knows, as Gathers.

#include <graft/legalize/rules/resize_forms.hpp>

namespace graft::legal {

/// For computed sizes or scales. Each axis that may change is a Gather, or a weighted sum of Gathers.
struct ResizeByPlaces {
  static constexpr auto pattern = call<op::Resize>(any<"x">(has_static_rank), rest<>);

  static bool rewrite(Call<op::Resize> old, Node x, Rewriter& rewriter) {
    if (!detail::is_plain_stretch(old))
      return rewriter.decline("it antialiases, crops, or keeps the aspect ratio");
    if (old->mode != op::ResizeMode::nearest && x.element_type() != ElementType::f32)
      return rewriter.decline("it blends ", x.element_type());
    const detail::ChangingAxes changing(old);
    const bool by_scales = detail::has_scales(old);
    std::vector<Axis> axes;
    std::vector<Node> stays;
    for (std::size_t i = 0; i < changing.axes.size(); ++i) {
      const Node given = detail::in_type(
          rewriter,
          rewriter.call<op::Gather>(old.input(by_scales ? 2 : 3), Tensor::scalar(changing.entries[i])),
          ElementType::f32);
      const Node from =
          detail::in_type(rewriter, detail::size_of_axis(rewriter, x, changing.axes[i]), ElementType::f32);
      axes.push_back(by_scales
                         ? Axis{from, rewriter.call<op::Floor>(rewriter.call<op::Mul>(from, given)), given}
                         : Axis{from, given, rewriter.call<op::Div>(given, from)});
      stays.push_back(rewriter.call<op::Equal>(from, axes.back().to));
    }
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (by_scales && detail::may_scale_to_same_sizes(old, old.input(2)))
        axes[i].scale = rewriter.call<op::Where>(detail::joined<op::And>(rewriter, stays), 1, axes[i].scale);
      x = resampled(rewriter, *old, x, changing.axes[i], axes[i]);
    }
    return rewriter.replace(x);
  }

 private:
  /// As f32 scalars.
  struct Axis {
    Node from, to, scale;
  };

  static Node places(Builder& b, op::CoordinateMode mode, const Axis& axis) {
    using enum op::CoordinateMode;
    const Node all = detail::in_type(
        b, b.call<op::Range>(0, detail::in_type(b, axis.to, ElementType::i64), 1), ElementType::f32);
    if (mode == asymmetric) return b.call<op::Div>(all, axis.scale);
    if (mode == align_corners)
      return b.call<op::Div>(b.call<op::Mul>(all, b.call<op::Sub>(axis.from, 1)),
                             b.call<op::Max>(b.call<op::Sub>(axis.to, 1), 1));
    const Node middles = b.call<op::Div>(b.call<op::Add>(all, 0.5), axis.scale);
    if (mode == tf_half_pixel_for_nn) return middles;
    const Node centred = b.call<op::Sub>(middles, 0.5);
    if (mode == pytorch_half_pixel)
      return b.call<op::Mul>(centred, b.call<op::Min>(b.call<op::Sub>(axis.to, 1), 1));
    if (mode == half_pixel) return centred;
    return b.call<op::Add>(
        centred, b.call<op::Mul>(b.call<op::Sub>(axis.from, b.call<op::Div>(axis.to, axis.scale)), 0.5));
  }

  static Node nearest(Builder& b, op::NearestMode mode, Node at, Node scale) {
    using enum op::NearestMode;
    if (mode == floor) return b.call<op::Floor>(at);
    if (mode == ceil) return b.call<op::Ceil>(at);
    if (mode == simple)
      return b.call<op::Where>(b.call<op::Less>(scale, 1), b.call<op::Ceil>(at), b.call<op::Floor>(at));
    const Node before = b.call<op::Floor>(at);
    const double tie =
        0.5 + (mode == round_prefer_floor ? detail::onnx_tie_margin : -detail::onnx_tie_margin);
    return b.call<op::Add>(
        before, detail::in_type(b, b.call<op::Greater>(b.call<op::Sub>(at, before), tie), ElementType::f32));
  }

  /// A triangle, or the inner or outer piece of Keys's cubic.
  static Node share(Builder& b, const op::Resize& resize, Node distance, bool is_outer) {
    if (resize.mode == op::ResizeMode::linear) return b.call<op::Sub>(1, distance);
    const double a = resize.cubic_coeff_a;
    const std::array terms =
        is_outer ? std::array{a, -5 * a, 8 * a, -4 * a} : std::array{a + 2, -a - 3, 0.0, 1.0};
    Node sum = b.scalar(ElementType::f32, terms[0]);
    for (const double term : std::span(terms).subspan(1))
      sum = b.call<op::Add>(b.call<op::Mul>(sum, distance), term);
    return sum;
  }

  static Node resampled(Builder& b, const op::Resize& resize, Node x, std::int64_t axis, const Axis& along) {
    const Node at = places(b, resize.coordinate_transformation_mode, along),
               last = b.call<op::Sub>(along.from, 1);
    const auto inside = [&](Node place) -> Node { return b.call<op::Min>(b.call<op::Max>(place, 0), last); };
    const auto picked = [&](Node place) -> Node {
      return b.call(op::Gather{axis}, x, detail::in_type(b, inside(place), ElementType::i64));
    };
    if (resize.mode == op::ResizeMode::nearest)
      return picked(nearest(b, resize.nearest_mode, at, along.scale));
    Extents layout(detail::axes_from(axis, x).size(), 1);
    layout[0] = -1;
    const Node before = b.call<op::Floor>(at);
    const int reach = resize.mode == op::ResizeMode::cubic ? 2 : 1;
    std::vector<Node> terms, shares;
    for (int tap = 1 - reach; tap <= reach; ++tap) {
      const Node place = b.call<op::Add>(before, tap);
      Node weight = share(b, resize, b.call<op::Abs>(b.call<op::Sub>(at, place)), tap < 0 || tap > 1);
      if (resize.exclude_outside)
        weight = b.call<op::Where>(b.call<op::Equal>(inside(place), place), weight, 0);
      shares.push_back(detail::reshaped(b, weight, layout));
      terms.push_back(b.call<op::Mul>(picked(place), shares.back()));
    }
    const Node sum = detail::joined<op::Add>(b, terms);
    return resize.exclude_outside ? b.call<op::Div>(sum, detail::joined<op::Add>(b, shares)) : sum;
  }
};

/// A weighted sum of the pixels around each point.
struct GridSampleAsGathers {
  static constexpr auto pattern =
      call<op::GridSample>(any<"x">(detail::is_wide_float && has_static_rank), any<"grid">(has_static_rank));

  static bool rewrite(Call<op::GridSample> old, Node x, Node grid, Rewriter& rewriter) {
    const auto rank = std::ssize(x.shape().dims());
    if (old->mode == op::GridMode::cubic || rank > 5)
      return rewriter.decline("it is cubic, or has more than three spatial axes");
    const Node points = detail::in_type(rewriter, grid, x.element_type());
    std::vector<Tap> corners{
        {detail::places_along(rewriter,
                              rewriter.call(op::Gather{-1}, points, Tensor::scalar(std::int64_t{0})), 0),
         {}}};
    for (std::int64_t axis = 2; axis < rank; ++axis) {
      const Node size = detail::size_of_axis(rewriter, x, axis);
      const std::vector<Tap> taps = taps_along(
          rewriter, *old, rewriter.call(op::Gather{-1}, points, Tensor::scalar(rank - 1 - axis)), size);
      for (const Tap& corner : std::exchange(corners, {})) {
        for (const Tap& tap : taps) {
          corners.push_back({rewriter.call<op::Add>(rewriter.call<op::Mul>(corner.place, size), tap.place),
                             corner.share ? rewriter.call<op::Mul>(corner.share, tap.share) : tap.share});
        }
      }
    }
    const Node pixels = detail::with_sizes(
        rewriter, detail::in_order(rewriter, x, detail::channels_last_order(x.shape().rank())),
        detail::one_list(rewriter,
                         {rewriter.constant(detail::ints({-1})), detail::sizes_of_axes(rewriter, x, 1, 2)}));
    std::vector<Node> terms(corners.size());
    std::ranges::transform(corners, terms.begin(), [&](const Tap& corner) {
      return rewriter.call<op::Mul>(rewriter.call<op::Gather>(pixels, corner.place),
                                    detail::with_unit_axis(rewriter, corner.share, -1));
    });
    return rewriter.replace(detail::in_order(rewriter, detail::joined<op::Add>(rewriter, terms),
                                             detail::channels_first_order(x.shape().rank())));
  }

 private:
  struct Tap {
    Node place, share;
  };

  static std::vector<Tap> taps_along(Builder& b, const op::GridSample& op, Node coordinate, Node count) {
    const ElementType type = coordinate.element_type();
    const Node size = detail::in_type(b, count, type), last = b.call<op::Sub>(size, 1),
               span = op.align_corners ? last : size;
    const auto inside = [&](Node place) -> Node { return b.call<op::Min>(b.call<op::Max>(place, 0), last); };
    // From the first edge or centre.
    Node at = b.call<op::Mul>(b.call<op::Mul>(b.call<op::Add>(coordinate, 1), 0.5), span);
    if (op.padding_mode == op::GridPadding::reflection) {
      const Node period = b.call<op::Max>(b.call<op::Mul>(span, 2), 1);
      const Node phase =
          b.call<op::Sub>(at, b.call<op::Mul>(b.call<op::Floor>(b.call<op::Div>(at, period)), period));
      at = b.call<op::Min>(phase, b.call<op::Sub>(period, phase));
    }
    if (!op.align_corners) at = b.call<op::Sub>(at, 0.5);
    if (op.padding_mode != op::GridPadding::zeros) at = inside(at);
    const auto tap = [&](Node place, Node share) {
      const Node kept = inside(place);
      return Tap{detail::in_type(b, kept, ElementType::i64),
                 b.call<op::Where>(b.call<op::Equal>(kept, place), share, 0)};
    };
    if (op.mode == op::GridMode::nearest) return {tap(b.call<op::Round>(at), b.scalar(type, 1))};
    const Node before = b.call<op::Floor>(at), beyond = b.call<op::Sub>(at, before);
    return {tap(before, b.call<op::Sub>(1, beyond)), tap(b.call<op::Add>(before, 1), beyond)};
  }
};

/// The rules that replace sampling at places that are known only at run time by Gathers. The list may grow.
using SamplingRules = GraphRewrite<ResizeByPlaces, GridSampleAsGathers>;

}  // namespace graft::legal
