#pragma once

// Rules for calls that change a shape and leave the elements in their order.

#include <graft/passes/detail/reshaping.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

constexpr auto reshaping(const auto& x) {
  return call<op::Reshape, op::Flatten, op::Squeeze, op::Unsqueeze>(x, rest<>);
}

/// Whether a Reshape's target means the same on any operand: none of its entries can copy a size.
inline bool has_literal_target(Call<op::Reshape> reshape) {
  const auto target = known_values(reshape.input(1));
  const auto is_not_zero = [](const Dim& entry) { return equal(entry, 0) == Truth::no; };
  return reshape->allowzero || (target && std::all_of(target->begin(), target->end(), is_not_zero));
}

/// A -1 in the place of the target's own is as safe as that one, whatever is empty.
inline bool keeps_remainder(Node reshape, const Extents& target) {
  const auto old = known_values(reshape.input(1));
  if (!old || may_have_real_zero(reshape, *old)) return false;
  for (std::size_t axis = 0; axis < old->size(); ++axis) {
    if ((*old)[axis].is(-1) && target[axis] == -1) return true;
  }
  return false;
}

}  // namespace detail

/// It has the same limits as FoldReshapeTarget.
struct MergeReshapes {
  static constexpr std::string_view description = "Two of Reshape, Flatten, Squeeze and Unsqueeze become one";
  static constexpr auto pattern = detail::reshaping(detail::reshaping(any<"x">));

  static bool rewrite(Node root, Node x, Rewriter& rewriter) {
    if (const Node merged =
            detail::reshaped_by_constant(rewriter, x, root.shape(), detail::refuses_empty(root)))
      return rewriter.replace(merged);
    const auto reshape = root.as<op::Reshape>();
    if (reshape && detail::has_literal_target(reshape))
      return rewriter.replace(rewriter.call(*reshape, x, root.input(1)));
    const auto target = reshape ? known_values(root.input(1)) : std::nullopt;
    if (target && equal(Shape(*target), root.shape()) == Truth::yes)
      return rewriter.replace(rewriter.call(op::Reshape{.allowzero = true}, x, root.input(1)));
    return rewriter.decline("no one target turns ", x.shape(), " into ", root.shape());
  }
};

/// The sizes stay dynamic: the constant has 0 for a size that keeps its axis, and -1 for one that does not.
/// So it leaves alone a target in which two dynamic sizes change their axis, and one whose new -1 would stand
/// beside a size that may be 0.
///
/// Since a 0 in a target copies a size, a computed entry is taken for the size itself only if a 0 there would
/// change nothing or would fail. An input's axis counts as at least 1 if the graph would otherwise fail at a
/// Reshape that has it beside a -1. Under `allowzero`, ONNX forbids a 0 beside a -1, but ONNX Runtime makes
/// up a size for the -1. That size is preserved only if it is the same constant as for any other input.
struct FoldReshapeTarget {
  static constexpr std::string_view description = "A Reshape's computed target becomes a constant";
  static constexpr auto is_computed =
      predicate("a computed value", [](Node node) { return !node.is<Constant>(); });
  static constexpr auto pattern = call<op::Reshape>(any<"x">, any<>(is_computed));

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Node x = get<"x">(match);
    const Node root = match.root();
    auto target = detail::constant_target(x.shape(), root.shape(), true);
    if (target && !detail::keeps_remainder(root, *target))
      target = detail::constant_target(x.shape(), root.shape(), detail::refuses_empty(root));
    if (!target) return rewriter.decline("no constant turns ", x.shape(), " into ", root.shape());
    return rewriter.replace(rewriter.call<op::Reshape>(x, Tensor::list(*target)));
  }
};

struct SqueezeAsReshape {
  static constexpr std::string_view description =
      "A Squeeze, Unsqueeze or Flatten of static shape becomes Reshape";
  static constexpr auto pattern =
      call<op::Squeeze, op::Unsqueeze, op::Flatten>(any<"x">, rest<>).where(has_static_shape);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Node reshaped = detail::reshaped_by_constant(rewriter, get<"x">(match), match.root().shape());
    return reshaped ? rewriter.replace(reshaped) : rewriter.decline("the tensor is empty");
  }
};

}  // namespace graft::passes
