#pragma once

// A layer that wants its channels last is put between two Transposes. The second one sinks through what
// follows, until it meets the first one of the next layer.

#include <graft/ir/detail/uses.hpp>
#include <graft/passes/detail/transposing.hpp>
#include <graft/runtime/detail/lowering/fusion.hpp>

namespace graft::detail::fast {

inline Extents channels_last_order(std::size_t rank) {
  Extents order = first_axes(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

inline Extents channels_first_order(std::size_t rank) {
  Extents order = first_axes(rank);
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return order;
}

/// Empty unless it is a Transpose of known rank that rules may look through.
inline Extents order_of(Node node) {
  const auto transpose = node.as<op::Transpose>();
  if (!transpose || !node.shape().has_rank() || node.is_interpreted()) return {};
  return axis_order(transpose);
}

/// A Transpose of `value`, which is merged with one that gives it, or shared with another user.
inline Node in_axis_order(Rewriter& rewriter, Node value, Extents order) {
  if (const Extents inner = order_of(value); !inner.empty()) {
    order = one_order(inner, std::move(order));
    value = value.input(0);
  }
  if (order == first_axes(order.size())) return value;
  if (const auto constant = value.as<Constant>())
    return rewriter.constant(transposed(constant->aligned(), order));
  constexpr std::size_t most_searched = 128;
  for (const Node user : newest_users(value, most_searched)) {
    if (user != rewriter.root() && user.graph() == rewriter.root().graph() && order_of(user) == order)
      return user;
  }
  return rewriter.call(op::Transpose{order}, value);
}

inline Node with_channels_last(Rewriter& rewriter, Node image) {
  return in_axis_order(rewriter, image, channels_last_order(image.shape().rank()));
}

struct FollowsLayer {};

inline Node with_channels_first(Rewriter& rewriter, Node image) {
  const Node transpose = rewriter.call(op::Transpose{channels_first_order(image.shape().rank())}, image);
  transpose.set_user_data(FollowsLayer());
  return transpose;
}

/// A model's own Transpose of rank 3 is seldom about channels.
inline bool had_channels_last(Node node) {
  const Extents order = order_of(node);
  return !order.empty() && order.size() >= (node.has_user_data<FollowsLayer>() ? 3 : 4) &&
         order == channels_first_order(order.size());
}

/// Where an axis is once the channels are last.
inline std::int64_t moved_axis(std::int64_t axis, Node image) {
  const std::size_t rank = image.shape().rank();
  return channels_first_order(rank)[normalize_axis(axis, rank)];
}

inline Extents moved_axes(Extents axes, Node image) {
  for (std::int64_t& axis : axes) axis = moved_axis(axis, image);
  return axes;
}

inline bool replace_by_channels_last(Rewriter& rewriter, Node image) {
  return rewriter.replace(with_channels_first(rewriter, labeled(image, rewriter.root())));
}

inline bool reads_former_channels_last(Node call) {
  const Operands inputs = call.inputs();
  return call.shape().has_rank() &&
         std::any_of(inputs.begin(), inputs.end(),
                     [&](Node input) {
                       return had_channels_last(input) && input.shape().rank() == call.shape().rank();
                     }) &&
         has_ranked_operands(call);
}

inline constexpr auto sinkable =
    pattern::predicate("an operand whose channels were last", reads_former_channels_last);
inline constexpr auto former_channels_last =
    pattern::any<"image">(pattern::predicate("channels that were last", had_channels_last));

struct JoinTransposes {
  static constexpr auto pattern =
      call<op::Transpose>(call<op::Transpose>(pattern::any<>).where(pattern::has_static_rank));

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const Node root = rewriter.root();
    return !order_of(root.input(0)).empty() &&
           rewriter.replace(in_axis_order(rewriter, root.input(0), order_of(root)));
  }
};

struct SinkThroughElementwise {
  static constexpr auto pattern = pattern::any<>(sinkable && has_stage);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const Node root = rewriter.root();
    const std::size_t rank = root.shape().rank();
    std::vector<Node> operands = root.inputs().to_vector();
    for (Node& operand : operands) {
      if (!operand || (operand.shape().rank() <= 1 && operand.shape().element_count().is(1))) continue;
      const std::size_t missing = rank - operand.shape().rank();
      if (const auto constant = operand.as<Constant>()) {
        Extents sizes = constant->extents();
        sizes.insert(sizes.begin(), missing, 1);
        operand = reshaped(rewriter, operand, sizes);
      } else if (missing > 0) {
        operand = rewriter.call<op::Unsqueeze>(operand, Tensor::list(first_axes(missing)));
      }
      operand = with_channels_last(rewriter, operand);
    }
    return replace_by_channels_last(rewriter, rewriter.call_like(root, operands));
  }
};

struct SinkThroughConcat {
  static constexpr auto pattern = call<op::Concat>(rest<>).where(sinkable);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    std::vector<Node> operands = match.root().inputs().to_vector();
    for (Node& operand : operands) operand = with_channels_last(rewriter, operand);
    return replace_by_channels_last(
        rewriter, rewriter.call(op::Concat{moved_axis(match.root()->axis, match.root())}, operands));
  }
};

struct SinkThroughSplit {
  static constexpr auto pattern = call<op::Split>(former_channels_last, rest<>);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Call<op::Split> root = match.root();
    const Node image = root.input(0);
    const Node parts = labeled(rewriter.call(op::Split{moved_axis(root->axis, image), root->num_outputs},
                                             image.input(0), root.input(1)),
                               root);
    return replace_members(rewriter, [&](Call<op::TupleGetItem> item) {
      return with_channels_first(rewriter, rewriter.call(*item, parts));
    });
  }
};

/// Node types that list their axes in an operand.
struct SinkThroughAxes {
  static constexpr auto pattern =
      call<op::Slice, op::Pad, op::ReduceMean, op::ReduceSum, op::ReduceMax>(former_channels_last, rest<>)
          .where(gives_ranked_f32);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const Node root = rewriter.root(), image = root.input(0);
    const std::size_t slot = root.is<op::Slice>() || root.is<op::Pad>() ? 3 : 1, rank = image.shape().rank();
    auto axes = known_integers(root.input(slot));
    if (root.is<op::Pad>() && !root.input(slot)) axes = first_axes(rank);
    if (!axes || axes->empty()) return rewriter.decline("the axes are not known");
    std::vector<Node> operands = root.inputs().to_vector();
    operands.resize(std::max(operands.size(), slot + 1));
    operands[0] = image.input(0);
    operands[slot] = rewriter.constant(Tensor::list(moved_axes(*axes, image)));
    const Node moved = rewriter.call_like(root, operands);
    if (root.shape().rank() == rank) return replace_by_channels_last(rewriter, moved);
    const std::vector<char> gone = reduced_axes(*axes, rank);
    if (std::count(gone.begin() + 2, gone.end(), 0) != 0) return rewriter.decline("a spatial axis is left");
    return rewriter.replace(moved);
  }
};

struct SinkThroughResize {
  static constexpr auto pattern = call<op::Resize, op::Upsample, op::Resize10>(former_channels_last, rest<>);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const Node root = rewriter.root(), image = root.input(0);
    std::vector<Node> operands = root.inputs().to_vector();
    operands[0] = image.input(0);
    op::Resize resize{.coordinate_transformation_mode = op::CoordinateMode::asymmetric,
                      .nearest_mode = op::NearestMode::simple};
    if (root.is<op::Resize>()) {
      resize = *root.as<op::Resize>();
    } else {
      resize.mode = root.is<op::Upsample>() ? root.as<op::Upsample>()->mode : root.as<op::Resize10>()->mode;
      operands.insert(operands.begin() + 1, Node());
    }
    resize.axes = moved_axes(resize.axes.empty() ? first_axes(image.shape().rank()) : resize.axes, image);
    return replace_by_channels_last(rewriter, rewriter.call(resize, operands));
  }
};

/// Where each channel comes from.
inline Tensor shuffled_channels(Index groups, Index members) {
  Extents sources = first_axes(static_cast<std::size_t>(groups * members));
  for (std::int64_t& channel : sources) channel = channel % groups * members + channel / groups;
  return Tensor::list(sources);
}

/// Swapping two axes that the channels were cut into is a Gather of channels.
struct SinkThroughShuffle {
  static constexpr auto pattern = call<op::Reshape>(
      call<op::Transpose>(call<op::Reshape>(former_channels_last, pattern::any<>)), pattern::any<>);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const Node root = rewriter.root(), cut = root.input(0).input(0), image = cut.input(0);
    const auto groups = cut.shape()[1].constant(), members = cut.shape()[2].constant();
    Extents order = first_axes(image.shape().rank() + 1);
    std::swap(order[1], order[2]);
    if (order_of(root.input(0)) != order || !groups || !members || !image.shape()[1].is(*groups * *members) ||
        equal(root.shape(), image.shape()) != Truth::yes ||
        equal(cut.shape()[0], image.shape()[0]) != Truth::yes)
      return rewriter.decline("it is no shuffle of the channels");
    return replace_by_channels_last(
        rewriter, rewriter.call(op::Gather{-1}, image.input(0), shuffled_channels(*groups, *members)));
  }
};

using Sinking = GraphRewrite<JoinTransposes, SinkThroughConcat, SinkThroughSplit, SinkThroughAxes,
                             SinkThroughResize, SinkThroughShuffle, SinkThroughElementwise>;

}  // namespace graft::detail::fast
