#pragma once

// Calls on f16 and bf16 run as f32 between Casts. From one such call to the next a value stays f32.

#include <graft/legalize/rules/types.hpp>
#include <graft/runtime/detail/lowering/fusion.hpp>

namespace graft::detail::fast {

/// Marks a Cast that the model does not ask for.
struct Narrows {};

inline bool gains_from_f32(Node call) {
  if (call.kind() != NodeKind::call || !is_half(call.input(0))) return false;
  // What only moves elements gains nothing, unless they were f32 just before.
  if (is_call_of<op::Transpose, op::Reshape, op::Flatten, op::Squeeze, op::Unsqueeze, op::Slice, op::Split,
                 op::Concat, op::Pad, op::Expand, op::Shape>(call))
    return call.input(0).has_user_data<Narrows>();
  return stage_of(call) || (call.op().cost != nullptr && !call.is<op::Quantized>()) ||
         is_call_of<op::RotaryEmbedding, op::GlobalAveragePool, op::Softmax, op::FlatSoftmax, op::LogSoftmax,
                    op::BatchNormalization, op::InstanceNormalization, op::LayerNormalization,
                    op::RMSNormalization, op::ReduceMean, op::ReduceSum>(call);
}

struct WidenHalves {
  static constexpr auto pattern = pattern::any<>(pattern::predicate("a kernel for f32", gains_from_f32));

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const Node root = rewriter.root();
    std::vector<Node> operands = root.inputs().to_vector();
    for (Node& operand : operands) {
      if (!is_half(operand)) continue;
      if (operand == root.input(1) && operand.is<Constant>() && operand.shape().has_rank(2)) {
        operand = rewriter.call(op::Cast{ElementType::f32}, operand);  // `in_type` would widen them now
        continue;
      }
      operand =
          operand.has_user_data<Narrows>() ? operand.input(0) : in_type(rewriter, operand, ElementType::f32);
    }
    const Node wide = labeled(rewriter.call_like(root, operands), root);
    if (!root.type().is_tuple()) return rewriter.replace(narrowed(rewriter, wide, root));
    return replace_members(rewriter, [&](Call<op::TupleGetItem> item) {
      return narrowed(rewriter, rewriter.call(*item, wide), item);
    });
  }

 private:
  static Node narrowed(Rewriter& rewriter, Node wide, Node old) {
    const Node narrow = in_type(rewriter, wide, old.element_type());
    if (narrow != wide) narrow.set_user_data(Narrows());
    return narrow;
  }
};

}  // namespace graft::detail::fast
