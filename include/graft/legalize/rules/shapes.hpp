#pragma once

// Calls that read or change a shape, or make a tensor of one.

#include <graft/legalize/detail/building.hpp>
#include <graft/passes/detail/recurrent_building.hpp>
#include <graft/passes/detail/reshaping.hpp>
#include <graft/passes/no_ops.hpp>

namespace graft::legal {

/// Sizes that no constant target can keep are read from the operand.
struct UnitAxesAsReshape {
  static constexpr auto pattern =
      call<op::Squeeze, op::Unsqueeze, op::Flatten>(any<"x">(has_static_rank), rest<>).where(has_static_rank);

  static bool rewrite(Node call, Node x, Rewriter& rewriter) {
    if (const auto target = detail::constant_target(x.shape(), call.shape(), false))
      return rewriter.replace(rewriter.call<op::Reshape>(x, detail::ints(*target)));
    std::vector<Node> sizes;
    const auto add_product = [&](std::int64_t start, std::int64_t end) {
      const Node some =
          start == end ? Node(rewriter.constant(detail::ints({1}))) : rewriter.call(op::Shape{start, end}, x);
      sizes.push_back(end - start <= 1 ? some : rewriter.call<op::ReduceProd>(some));
    };
    const auto rank = std::ssize(x.shape().dims());
    if (const auto flatten = call.as<op::Flatten>()) {
      const std::int64_t axis = flatten->axis < 0 ? flatten->axis + rank : flatten->axis;
      add_product(0, axis);
      add_product(axis, rank);
    } else {
      const auto axes = known_integers(call.input(1));
      if (!axes || axes->empty()) return rewriter.decline("the axes are not known");
      const bool adds = call.is<op::Unsqueeze>();
      std::int64_t next = 0;
      for (const char is_listed : detail::reduced_axes(*axes, (adds ? call : x).shape().rank())) {
        const std::int64_t start = next;
        next += adds && is_listed != 0 ? 0 : 1;
        if (adds || is_listed == 0) add_product(start, next);
      }
    }
    return rewriter.replace(
        rewriter.call(op::Reshape{.allowzero = true}, x, rewriter.call(op::Concat{0}, sizes)));
  }
};

/// The product of the sizes.
struct SizeAsShape : detail::OnAnything {
  static constexpr auto pattern = call<op::Size>(x);
  static constexpr auto replacement = call<op::ReduceProd>(call<op::Shape>(x)).with([](Node /*size*/) {
    return op::ReduceProd{.keepdims = false};
  });
};

/// The sizes are cast.
struct ShapeOfAsShape : detail::OnAnything {
  static constexpr auto pattern = call<op::ov::ShapeOf>(x);
  static constexpr auto replacement =
      call<op::Cast>(call<op::Shape>(x)).with([](Node sizes) { return op::Cast{sizes.element_type()}; });
};

/// One element, spread.
struct ConstantOfShapeAsExpand : detail::OnAnything {
  static constexpr auto pattern = call<op::ConstantOfShape>(x);
  static constexpr auto replacement =
      call<op::Expand>(computed([](Call<op::ConstantOfShape> fill) { return fill->value.reshaped({}); }), x);
};

/// In NumPy's mode.
struct BroadcastAsExpand : detail::OnAnything {
  static constexpr auto pattern =
      call<op::ov::Broadcast>(x, y(has_type(ElementType::i64)), rest<>)
          .where(has_attribute(&op::ov::Broadcast::mode, op::ov::BroadcastMode::numpy));
  static constexpr auto replacement = call<op::Expand>(x, y);
};

/// A product with ones.
struct ExpandAsMul : detail::OnReals {
  static constexpr auto ones = computed([](Node expand) {
    Extents sizes = *expand.shape().extents();
    for (std::int64_t axis = -1; axis >= -std::ssize(sizes); --axis) {
      if (expand.input(0).shape()[axis] == expand.shape()[axis]) sizes.end()[axis] = 1;
    }
    return detail::filled_constant(expand.element_type(), sizes, 1);
  });
  static constexpr auto pattern = call<op::Expand>(x, any<>).where(has_static_shape);
  static constexpr auto replacement = x * ones;
};

/// The two triangles of a matrix of ones share one diagonal.
struct EyeLikeAsTrilu : detail::OnAnything {
  static constexpr auto ones = call<op::Expand>(
      computed([](Node eye) { return Tensor::filled(eye.element_type(), {}, 1); }), call<op::Shape>(x));
  static constexpr auto k = computed([](Call<op::EyeLike> eye) { return Tensor::scalar(eye->k); });
  static constexpr auto pattern = call<op::EyeLike>(x);
  static constexpr auto replacement = call<op::Trilu>(call<op::Trilu>(ones, k), k).with([](Node /*eye*/) {
    return op::Trilu{.upper = false};
  });
};

/// The mask is a constant.
struct TriluAsWhere {
  static constexpr auto pattern = call<op::Trilu>(any<"x">(is_float || is_integer), or_absent(constant<>));

  static bool rewrite(Call<op::Trilu> trilu, Node x, Rewriter& rewriter) {
    const auto sizes = Shape{x.shape()[-2], x.shape()[-1]}.extents();
    if (!sizes) return rewriter.decline("the matrices have no static size");
    if (detail::is_too_large_to_make(ElementType::boolean, *sizes))
      return rewriter.decline(detail::size_objection(ElementType::boolean, *sizes));
    const Node kept = rewriter.call(*trilu, Tensor::filled(ElementType::boolean, *sizes, 1), trilu.input(1));
    return rewriter.replace(rewriter.call<op::Where>(kept, x, 0));
  }
};

/// Each index is compared with each place, counted from both ends.
struct OneHotAsEqual {
  static constexpr auto pattern =
      call<op::OneHot>(any<"indices">(has_static_rank), any<"count">, any<"values">(has_rank(1)));

  static bool rewrite(Call<op::OneHot> hot, Node indices, Node count, Node values, Rewriter& rewriter) {
    const Node depth = detail::reshaped(rewriter, detail::in_type(rewriter, count, ElementType::i64), {});
    Extents sizes(detail::axes_from(hot->axis, hot).size(), 1);
    sizes[0] = -1;
    const Node places = detail::reshaped(rewriter, rewriter.call<op::Range>(0, depth, 1), sizes);
    const Node index =
        detail::with_unit_axis(rewriter, detail::in_type(rewriter, indices, ElementType::i64), hot->axis);
    const Node from_start = rewriter.call<op::Equal>(index, places);
    const Node is_on = rewriter.call<op::Or>(
        from_start, rewriter.call<op::Equal>(index, rewriter.call<op::Sub>(places, depth)));
    const Node on = detail::part_of(rewriter, values, 0, 1, 2);
    return rewriter.replace(rewriter.call<op::Where>(is_on, on, detail::part_of(rewriter, values, 0, 0, 1)));
  }
};

/// Each operand gets the new axis.
struct PackAsConcat {
  static constexpr auto pattern = call<op::tflite::Pack>(rest<"parts">);

  static bool rewrite(Call<op::tflite::Pack> pack, Operands parts, Rewriter& rewriter) {
    std::vector<Node> slices = parts.to_vector();
    for (Node& slice : slices) slice = detail::with_unit_axis(rewriter, slice, pack->axis);
    return rewriter.replace(rewriter.call(op::Concat{pack->axis}, slices));
  }
};

/// Each result loses the axis.
struct UnpackAsSplit {
  static constexpr auto pattern = call<op::tflite::Unpack>(any<"x">);

  static bool rewrite(Call<op::tflite::Unpack> unpack, Node x, Rewriter& rewriter) {
    std::vector<Node> slices = detail::equal_parts(rewriter, x, unpack->axis, unpack->num, 1);
    for (Node& slice : slices) slice = detail::without_unit_axis(rewriter, slice, unpack->axis);
    return detail::replace_each_result(rewriter, slices);
  }
};

/// The usual form of an operator, where only its first result is used.
template <class Further, class Usual>
struct FirstResultAlone {
  static constexpr std::string_view name = "FirstResultAlone";
  static constexpr auto pattern = call<Further>(rest<>).where(used_once);

  static bool rewrite(Call<Further> call, Rewriter& rewriter) {
    const auto item = call.users()[0].user.template as<op::TupleGetItem>();
    if (!item || item->index != 0 || item.graph() != call.graph())
      return rewriter.decline("another result is used");
    const Usual& usual = *call;
    return rewriter.replace(item, detail::labeled(rewriter.call(usual, call.inputs().to_vector()), call));
  }
};

/// A MaxPool whose indices are not used.
using DropPoolIndices = FirstResultAlone<op::MaxPoolWithIndices, op::MaxPool>;
/// A LayerNormalization whose statistics are not used.
using DropLayerStatistics = FirstResultAlone<op::LayerNormalizationWithStatistics, op::LayerNormalization>;

/// The operand, and a mask of ones.
struct OldDropoutAsOnes : detail::OnReals {
  static constexpr auto pattern = call<op::Dropout7>(x);
  static constexpr auto replacement = together(
      x, call<op::Expand>(computed<"x">([](Node data) { return Tensor::filled(data.element_type(), {}, 1); }),
                          call<op::Shape>(x)));
};

/// The same, outside training.
struct DropoutAsOnes : detail::OnReals {
  static constexpr auto pattern = call<op::Dropout>(x, rest<>).where(detail::not_training);
  static constexpr auto replacement = together(
      x,
      call<op::Expand>(computed([](Node /*dropout*/) { return Tensor::scalar(true); }), call<op::Shape>(x)));
};

/// The rules that replace calls that read or change a shape, or that make a tensor of a given shape. The list
/// may grow.
using ShapeRules =
    GraphRewrite<UnitAxesAsReshape, SizeAsShape, ShapeOfAsShape, ConstantOfShapeAsExpand, BroadcastAsExpand,
                 ExpandAsMul, EyeLikeAsTrilu, TriluAsWhere, OneHotAsEqual, PackAsConcat, UnpackAsSplit,
                 DropPoolIndices, DropLayerStatistics, OldDropoutAsOnes, DropoutAsOnes>;

}  // namespace graft::legal
