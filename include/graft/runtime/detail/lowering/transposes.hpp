#pragma once

// A layer that wants its channels last is put between two Transposes. The second one sinks through what
// follows, until it meets the first one of the next layer.

#include <graft/legalize/rules/movement.hpp>
#include <graft/passes/transposes.hpp>
#include <graft/runtime/detail/lowering/fusion.hpp>

namespace graft::detail::fast {

inline Node with_channels_last(Rewriter& rewriter, Node image) {
  return operand_in_order(rewriter, image, channels_last_order(image.shape().rank()));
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

inline bool replace_by_channels_last(Rewriter& rewriter, Node image) {
  return rewriter.replace(with_channels_first(rewriter, labeled(image, rewriter.root())));
}

/// Any call whose node type can adapt.
struct SinkChannels {
  static constexpr auto pattern =
      pattern::any<"call">(pattern::predicate("an operand whose channels were last", [](Node call) {
        const Operands x = call.inputs();
        return std::any_of(x.begin(), x.end(), had_channels_last);
      }));

  static bool rewrite(Node call, Rewriter& rewriter) {
    const bool is_elementwise = has(call.op().traits, Traits::elementwise);
    const Operands x = call.inputs();
    const Node image =
        is_elementwise || call.is<op::Concat>() ? *std::find_if(x.begin(), x.end(), had_channels_last) : x[0];
    // A Softmax has a kernel only along the last axis, where it has been put.
    if (!had_channels_last(image) || is_call_of<op::Softmax, op::LogSoftmax>(call)) return false;
    return run_in_order(rewriter, channels_last_order(image.shape().rank()),
                        [](Node transpose) { transpose.set_user_data(FollowsLayer()); });
  }
};

/// Swapping two axes that the channels were cut into is a Gather of channels.
struct SinkShuffle {
  static constexpr auto image =
      pattern::any<"image">(pattern::predicate("channels that were last", had_channels_last));
  static constexpr auto cut = pattern::bind<"cut">(call<op::Reshape>(image, pattern::any<>));
  static constexpr auto pattern =
      call<op::Reshape>(pattern::bind<"swap">(call<op::Transpose>(cut)), pattern::any<>);

  static bool rewrite(Node root, Node swap, Node cut, Node image, Rewriter& rewriter) {
    const auto groups = cut.shape()[1].constant(), members = cut.shape()[2].constant();
    Extents order = first_axes(image.shape().rank() + 1);
    std::swap(order[1], order[2]);
    if (order_of(swap) != order || !groups || !members || !image.shape()[1].is(*groups * *members) ||
        equal(root.shape(), image.shape()) != Truth::yes ||
        equal(cut.shape()[0], image.shape()[0]) != Truth::yes)
      return rewriter.decline("it is no shuffle of the channels");
    return replace_by_channels_last(
        rewriter, rewriter.call(op::Gather{-1}, image.input(0), shuffled_channels(*groups, *members)));
  }
};

using Sinking = GraphRewrite<passes::MergeTransposes, SinkShuffle, SinkChannels>;

}  // namespace graft::detail::fast
