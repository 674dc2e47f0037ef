#pragma once

// Passes that change the version in which OpenVINO's IR has an operator.

#include <graft/ops/activation.hpp>
#include <graft/ops/attention.hpp>
#include <graft/ops/conversion.hpp>
#include <graft/ops/indexing.hpp>
#include <graft/ops/logic.hpp>
#include <graft/ops/ov/attention.hpp>
#include <graft/ops/ov/blocks.hpp>
#include <graft/ops/ov/edges.hpp>
#include <graft/ops/ov/interpolate.hpp>
#include <graft/ops/ov/movement.hpp>
#include <graft/ops/ov/normalization.hpp>
#include <graft/ops/reduction.hpp>
#include <graft/passes/detail/relayout.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

constexpr auto has_layer_version(int version) {
  return Predicate{
      [=](Node call) { return call.spelling().format == "openvino" && call.spelling().version == version; },
      [=] { return cat("the layer of OpenVINO's opset ", version); }};
}

/// The reader's way to say that an attention layer repeats its mask for each key. It is no layer of its own.
inline bool only_repeats_a_mask(Node call) {
  if (!call.is<op::Expand>() || call.input(1).shape() != Shape{1}) return false;
  const std::vector<Use> uses = call.users();
  return std::all_of(uses.begin(), uses.end(),
                     [](const Use& use) { return use.index == 3 && use.user.is<op::Attention>(); });
}

/// A rule may have made the call, and then only version 3 can hold it.
inline constexpr auto needs_version_3 = predicate("the layer of OpenVINO's opset 3", [](Node call) {
  const bool has_no_older_version = call.is<op::Expand>() || call.is<op::ov::ShapeOf>();
  return has_layer_version(3)(call) ||
         (has_no_older_version && call.spelling().format.empty() && !only_repeats_a_mask(call));
});

/// Replaces the root by the same call in another version.
inline bool change_layer_version(Rewriter& rewriter, int version) {
  const Node root = rewriter.root();
  const Node copy = rewriter.call_like(root, root.inputs().to_vector());
  return rewriter.replace(as_layer_version(copy, root.spelling().op, version));
}

inline Node oldest_broadcast(Builder& builder, Node x, Node shape) {
  return as_layer_version(builder.call<op::ov::Broadcast>(x, shape), "Broadcast", 1);
}

/// The list [before, group, rest of the axis, after], without the sides that have no axes.
inline Node shuffle_view(Builder& builder, Call<op::ov::ShuffleChannels> shuffle, Node sizes) {
  const auto before = static_cast<std::int64_t>(normalize_axis(shuffle->axis, shuffle.shape().rank()));
  const std::int64_t after = std::ssize(shuffle.shape().dims()) - before - 1;
  const std::int64_t rest = (shuffle.shape()[before] / shuffle->group).constant().value_or(-1);
  const Node groups = integer_list(builder, {shuffle->group, rest});
  if (before + after == 0) return groups;
  Extents lengths{before, 1, after};
  std::erase(lengths, 0);
  const Node parts = builder.call(op::Split{0, std::ssize(lengths)}, sizes, integer_list(builder, lengths));
  const auto count_in = [&](std::size_t part) {
    const op::ReduceProd product{.noop_with_empty_axes = true};
    return builder.call(product, builder.element(parts, part), integer_list(builder, {0}));
  };
  std::vector<Node> view{groups};
  if (before > 0) view.insert(view.begin(), count_in(0));
  if (after > 0) view.push_back(count_in(lengths.size() - 1));
  return builder.call(op::Concat{}, view);
}

/// One integer of any type as an i32 or i64, which are what TopK-1 takes for k.
inline Node as_size(Builder& builder, Node count) {
  if (holds_sizes(count.element_type())) return count;
  if (const auto constant = count.as<Constant>())
    return builder.constant(Tensor::scalar(constant->at<std::int64_t>(0)));
  return builder.call(op::Cast{ElementType::i64}, count);
}

}  // namespace detail

struct ConvertGather7ToGather1;
struct ShuffleChannelsFusion;

struct ConvertBroadcast3 {
  static constexpr Synopsis synopsis{"Broadcast-3", "Broadcast-1, or a product with broadcast ones",
                                     Exactness::exact, "OpenVINO"};
  static constexpr auto pattern = call<op::Expand, op::ov::Broadcast>(rest<>).where(detail::needs_version_3);

  static bool rewrite(Node root, Rewriter& rewriter) {
    if (!root.is<op::Expand>()) return detail::change_layer_version(rewriter, 1);
    const Node x = root.input(0);
    const Node target = root.input(1);
    if (const auto merged = root.shape().extents(); merged && target.is<Constant>())
      return rewriter.replace(detail::oldest_broadcast(rewriter, x, detail::integer_list(rewriter, *merged)));
    if (!is_computable(x.element_type()))
      return rewriter.decline("there is no product of ", x.element_type());
    const Node ones = detail::oldest_broadcast(rewriter, rewriter.scalar(x.element_type(), 1), target);
    if (x.element_type() == ElementType::boolean) return rewriter.replace(rewriter.call<op::And>(x, ones));
    return rewriter.replace(rewriter.call<op::Mul>(x, ones));
  }
};

struct ConvertGather1ToGather7 {
  static constexpr Synopsis synopsis{"Gather-1", "Gather-7", Exactness::exact, "OpenVINO"};
  static constexpr PassProperties properties{.off_by_default = true};
  using Inverse = ConvertGather7ToGather1;
  static constexpr auto pattern =
      call<op::Gather, op::ov::GatherOrZero>(rest<>).where(detail::has_layer_version(1));

  static bool rewrite(const auto&, Rewriter& rewriter) { return detail::change_layer_version(rewriter, 7); }
};

struct ConvertGather7ToGather1 {
  static constexpr Synopsis synopsis{"Gather-7 without batch_dims", "Gather-1", Exactness::exact, "OpenVINO"};
  using Inverse = ConvertGather1ToGather7;
  static constexpr auto pattern =
      call<op::Gather, op::ov::GatherOrZero>(rest<>).where(detail::has_layer_version(7));

  static bool rewrite(const auto&, Rewriter& rewriter) {
    const auto gather = rewriter.root().as<op::ov::GatherOrZero>();
    if (gather && gather->batch_dims != 0) return rewriter.decline("version 1 has no batch_dims");
    return detail::change_layer_version(rewriter, 1);
  }
};

struct ConvertInterpolate1ToInterpolate4 {
  static constexpr Synopsis synopsis{"Interpolate-1", "Interpolate-4", Exactness::exact, "OpenVINO"};
  static constexpr PassProperties properties{.off_by_default = true};
  static constexpr auto pattern =
      call<op::ov::Interpolate1>(any<>(has_static_shape), any<>).where(has_static_shape);

  static bool rewrite(Call<op::ov::Interpolate1> old, Rewriter& rewriter) {
    const Node x = old.input(0);
    if (old->mode == op::ov::InterpolateMode::area ||
        (old->mode == op::ov::InterpolateMode::linear && x.shape().rank() > 5))
      return rewriter.decline("version 4 has no such mode at this rank");
    if (old->axes.empty() || detail::has_empty_axis(x.shape()))
      return rewriter.decline("there is nothing to resize");
    std::vector<float> scales;
    for (const std::int64_t axis : old->axes)
      scales.push_back(static_cast<float>(*old.shape()[axis].constant()) /
                       static_cast<float>(*x.shape()[axis].constant()));
    const op::ov::Interpolate4 newer = old->as_version_4(x.shape().rank());
    const Node made = rewriter.call(newer, x, old.input(1), Tensor::list(scales), Tensor::list(old->axes));
    return rewriter.replace(detail::as_layer_version(made, "Interpolate", 4));
  }
};

struct ConvertMVN1ToMVN6 {
  static constexpr Synopsis synopsis{"MVN-2", "MVN-6 with eps inside the root", Exactness::exact, "OpenVINO"};
  static constexpr auto axes = [](Call<op::ov::MVN2> old) { return old->axes(old.shape().rank()); };
  static constexpr auto has_axes =
      predicate("some axes", [](Call<op::ov::MVN2> old) { return !old->axes(old.shape().rank()).empty(); });
  static constexpr auto pattern = call<op::ov::MVN2>(any<"x">(has_static_rank)).where(has_axes);
  static constexpr auto replacement =
      call<op::ov::MVN>(any<"x">, computed(axes)).with([](Call<op::ov::MVN2> old) {
        return op::ov::MVN{old->normalize_variance, old->eps};
      });
};

struct ConvertShapeOf3 {
  static constexpr Synopsis synopsis{"ShapeOf-3", "ShapeOf-1, and a Convert for i32", Exactness::exact,
                                     "OpenVINO"};
  static constexpr auto pattern = call<op::Shape, op::ov::ShapeOf>(any<>).where(detail::needs_version_3);

  static bool rewrite(Node root, Rewriter& rewriter) {
    if (root.is<op::Shape>()) return detail::change_layer_version(rewriter, 1);
    const Node sizes = detail::as_layer_version(rewriter.call<op::Shape>(root.input(0)), "ShapeOf", 1);
    if (root.element_type() == ElementType::i64) return rewriter.replace(sizes);
    return rewriter.replace(rewriter.call(op::Cast{root.element_type()}, sizes));
  }
};

struct ConvertShuffleChannels3 {
  static constexpr Synopsis synopsis{"ShuffleChannels", "Reshape, Transpose and Reshape", Exactness::exact,
                                     "OpenVINO"};
  using Inverse = ShuffleChannelsFusion;
  static constexpr auto pattern = call<op::ov::ShuffleChannels>(any<>(has_static_rank));

  static bool rewrite(Call<op::ov::ShuffleChannels> shuffle, Rewriter& rewriter) {
    const Node x = shuffle.input(0);
    if (detail::has_empty_axis(x.shape())) return rewriter.decline("an axis is empty");
    const std::size_t axis = normalize_axis(shuffle->axis, x.shape().rank());
    const op::Transpose interleave{detail::shuffle_steps(x.shape().dims(), axis, shuffle->group).order};
    const op::Reshape reshape{.allowzero = true};
    const Node sizes = rewriter.call<op::Shape>(x);
    const Node view = rewriter.call(reshape, x, detail::shuffle_view(rewriter, shuffle, sizes));
    return rewriter.replace(rewriter.call(reshape, rewriter.call(interleave, view), sizes));
  }
};

struct ConvertTopK3 {
  static constexpr Synopsis synopsis{"TopK-3", "TopK-1, and a Convert for i64 indices", Exactness::exact,
                                     "OpenVINO"};
  static constexpr auto pattern =
      call<op::ov::TopK>(any<>(has_static_rank), any<>).where(detail::has_layer_version(3));

  static bool rewrite(Node root, Rewriter& rewriter) {
    op::ov::TopK top = *root.as<op::ov::TopK>();
    const ElementType index_type = std::exchange(top.index_type, ElementType::i32);
    if (index_type != ElementType::i32 && at_most(root.input(0).shape()[top.axis], INT32_MAX) != Truth::yes)
      return rewriter.decline("the axis may be too long for i32 indices");
    const Node results = detail::as_layer_version(
        rewriter.call(top, root.input(0), detail::as_size(rewriter, root.input(1))), "TopK", 1);
    if (index_type == ElementType::i32) return rewriter.replace(results);
    const Node indices = rewriter.call(op::Cast{index_type}, rewriter.element(results, 1));
    return rewriter.replace(rewriter.call<op::MakeTuple>(rewriter.element(results, 0), indices));
  }
};

struct Gelu7Downgrade {
  static constexpr Synopsis synopsis{"Gelu-7 in erf mode", "Gelu-2", Exactness::exact, "OpenVINO"};
  static constexpr auto pattern = call<op::Gelu>(any<>).where(detail::has_layer_version(7));

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    if (match.root()->approximate != op::GeluApproximation::none)
      return rewriter.decline("Gelu-2 has no tanh mode");
    return detail::change_layer_version(rewriter, 2);
  }
};

}  // namespace graft::passes
