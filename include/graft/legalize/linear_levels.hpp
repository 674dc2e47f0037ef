#pragma once

// Rules on QuantizeLinear and DequantizeLinear, the form in which a quantised model goes from format to
// format. They are for sweeps, and none is among `legal::Rules`.

#include <graft/legalize/detail/levels.hpp>
#include <graft/legalize/rules/types.hpp>
#include <graft/ops/fused.hpp>

namespace graft::legal {

/// Quantised weights are transposed or reshaped as they are stored.
struct MoveStoredWeights {
  static constexpr auto pattern =
      call<op::Transpose, op::Reshape, op::Squeeze, op::Unsqueeze, op::Flatten>(
          bind<"reals">(call<op::DequantizeLinear>(constant<"levels">, rest<>)), rest<>)
          .where(detail::has_elements);

  static bool rewrite(Node root, Node reals, Constant levels, Rewriter& rewriter) {
    auto scaling = detail::LinearLevels::of(reals);
    if (!scaling) return rewriter.decline("the scales are in blocks, or not constant");
    const Extents sizes = *root.shape().extents(), order = detail::order_of(root);
    std::int64_t& axis = scaling->quantization.axis;
    if (!order.empty()) {
      axis = scaling->quantization.is_per_axis() ? detail::undoing(order).begin()[axis] : 0;
    } else if (scaling->quantization.is_per_axis()) {
      const std::int64_t size = levels->extents().begin()[axis];
      const std::int64_t outer = detail::size_between(levels->extents(), 0, static_cast<std::size_t>(axis));
      for (axis = 0; axis < std::ssize(sizes); ++axis) {
        if (sizes.begin()[axis] == size &&
            detail::size_between(sizes, 0, static_cast<std::size_t>(axis)) == outer)
          break;
      }
      if (axis == std::ssize(sizes)) return rewriter.decline("the axis of the scales does not stay");
    }
    const Tensor moved =
        order.empty()
            ? levels->reshaped(sizes)
            : detail::LinearLevels::in_levels(
                  detail::transposed(detail::unpacked_integers(levels->aligned()), order), scaling->type);
    return rewriter.replace(scaling->dequantize(rewriter, rewriter.constant(moved)));
  }
};

/// Removes a DequantizeLinear and a following QuantizeLinear that have the same scales and zero points.
struct EliminateRequantization {
  static constexpr auto pattern =
      call<op::QuantizeLinear>(bind<"reals">(call<op::DequantizeLinear>(any<"x">, rest<>)), rest<>);

  static bool rewrite(Node root, Node reals, Node x, Rewriter& rewriter) {
    const auto levels = detail::LinearLevels::of(root);
    return levels && levels->is_byte() && levels == detail::LinearLevels::of(reals) && rewriter.replace(x);
  }
};

/// Removes a Relu or a Clip before a QuantizeLinear whose range lies within its bounds.
struct EliminateCoveredBounds {
  static constexpr auto pattern =
      call<op::QuantizeLinear>(bind<"clip">(call<op::Relu, op::Clip>(any<"x">, rest<>)), rest<>);

  static bool rewrite(Node root, Node clip, Node x, Rewriter& rewriter) {
    const auto levels = detail::LinearLevels::of(root);
    if (!levels || levels->quantization.is_per_axis()) return rewriter.decline("it has no single scale");
    const detail::ClipRange range = detail::clip_range(clip);
    return range.lowest <= levels->real_at(levels->lowest() + 0.49) &&
           range.highest >= levels->real_at(levels->highest() - 0.49) &&
           rewriter.replace(rewriter.call_like(root, detail::operands_with(root, 0, x)));
  }
};

/// Where a value is quantised in the same way before and after a Relu or a Clip, removes the first rounding.
struct RoundOnceAroundBounds {
  static constexpr auto rounded = bind<"reals">(
      call<op::DequantizeLinear>(bind<"first">(call<op::QuantizeLinear>(any<"x">, rest<>)), rest<>));
  static constexpr auto pattern = call<op::QuantizeLinear>(
      bind<"clip">(call<op::Relu, op::Clip>(rounded.where(used_once), rest<>).where(used_once)), rest<>);

  static bool rewrite(Node root, Node clip, Node reals, Node first, Node x, Rewriter& rewriter) {
    const auto levels = detail::LinearLevels::of(root);
    return levels && levels == detail::LinearLevels::of(reals) && levels == detail::LinearLevels::of(first) &&
           rewriter.replace(
               levels->quantize(rewriter, rewriter.call_like(clip, detail::operands_with(clip, 0, x))));
  }
};

/// Replaces a QuantizeLinear and its DequantizeLinear by a clamp to their range, which drops the rounding and
/// so changes the results. It is for comparing quantised models: two that then agree closely have the same
/// weights and scales, while with rounding a single tie can make them differ.
struct LevelsAsBounds {
  static constexpr auto pattern =
      call<op::DequantizeLinear>(bind<"stored">(call<op::QuantizeLinear>(any<"x">, rest<>)), rest<>);

  static bool rewrite(Node root, Node stored, Node x, Rewriter& rewriter) {
    const auto levels = detail::LinearLevels::of(root);
    return levels && !levels->quantization.is_per_axis() && levels == detail::LinearLevels::of(stored) &&
           rewriter.replace(rewriter.call<op::Clip>(x, levels->real_at(levels->lowest()),
                                                    levels->real_at(levels->highest())));
  }
};

/// Moves a DequantizeLinear before a call that only rearranges the quantised integers.
struct DequantizeEarlier {
  static constexpr auto pattern = call<op::DequantizeLinear>(
      any<"moved">(predicate("a call that keeps levels", detail::keeps_levels)), rest<>);

  static bool rewrite(Node root, Node moved, Rewriter& rewriter) {
    const auto levels = detail::LinearLevels::of(root);
    if (!levels || levels->quantization.is_per_axis() || moved.is<op::Pad>())
      return rewriter.decline("it has no single scale, or pads");
    return rewriter.replace(rewriter.call_like(
        moved, detail::operands_with(moved, 0, levels->dequantize(rewriter, moved.input(0)))));
  }
};

/// Moves a QuantizeLinear after a call that only rearranges the quantised integers.
struct QuantizeLater {
  static constexpr auto pattern =
      any<>(predicate("a call that keeps the levels of a QuantizeLinear", [](Node call) {
        return detail::keeps_levels(call) && call.input(0).is<op::QuantizeLinear>();
      }));

  static bool rewrite(Node root, Rewriter& rewriter) {
    const auto levels = detail::LinearLevels::of(root.input(0));
    if (!levels || levels->quantization.is_per_axis() || root.is<op::Pad>() || root.type().is_tuple())
      return rewriter.decline("it has no single scale, pads, or has several results");
    return rewriter.replace(levels->quantize(
        rewriter, rewriter.call_like(root, detail::operands_with(root, 0, root.input(0).input(0)))));
  }
};

/// Replaces a QuantizeLinear and its DequantizeLinear by OpenVINO's FakeQuantize. A tie may round the other
/// way.
struct LevelsAsFakeQuantize {
  static constexpr auto pattern =
      call<op::DequantizeLinear>(bind<"stored">(call<op::QuantizeLinear>(any<"x">, rest<>)), rest<>);

  static bool rewrite(Node root, Node stored, Node x, Rewriter& rewriter) {
    const auto input = detail::LinearLevels::of(stored), output = detail::LinearLevels::of(root);
    if (!input || !output || !input->is_byte())
      return rewriter.decline("they are no bytes with constant scales");
    std::vector<Node> operands{x};
    for (const detail::LinearLevels& levels : {*input, *output}) {
      for (const double end : {levels.lowest(), levels.highest()}) {
        std::vector<float> limits(levels.quantization.scales.size());
        for (std::size_t i = 0; i < limits.size(); ++i)
          limits[i] = static_cast<float>(levels.real_at(end, i));
        Extents sizes(limits.size() > 1 ? x.shape().rank() : 0, 1);
        if (limits.size() > 1) sizes.begin()[levels.quantization.axis] = std::ssize(limits);
        operands.push_back(rewriter.constant(Tensor::of(sizes, limits)));
      }
    }
    return rewriter.replace(rewriter.call(op::ov::FakeQuantize{256}, operands));
  }
};

/// Writes quantised weights as OpenVINO does: `(Cast(integers) - zero points) * scales`, with an axis for the
/// blocks.
struct WeightsAsScaledLevels {
  static constexpr auto pattern =
      call<op::DequantizeLinear>(constant<"levels">, constant<"scales">, or_absent(constant<"zeros">));

  static bool rewrite(Call<op::DequantizeLinear> root, Constant levels, Constant scales, Constant zeros,
                      Rewriter& rewriter) {
    const ElementType type = root.element_type();
    if (!detail::can_be_levels(levels.element_type()) || bit_width(levels.element_type()) > 8)
      return rewriter.decline("they are no small weights");
    Extents sizes = levels->extents(), spread(sizes.size(), 1);
    if (scales->size() > 1) {
      const auto axis = static_cast<std::ptrdiff_t>(normalize_axis(root->axis, sizes.size()));
      if (root->block_size == 0) {
        spread.begin()[axis] = std::ssize(*scales);
      } else {
        if (sizes.begin()[axis] % root->block_size != 0)
          return rewriter.decline("the last block is not whole");
        sizes.begin()[axis] /= root->block_size;
        spread = sizes;
        sizes.insert(sizes.begin() + axis + 1, root->block_size);
        spread.insert(spread.begin() + axis + 1, 1);
      }
    }
    Node reals = rewriter.call(op::Cast{type}, levels->reshaped(sizes));
    if (zeros && std::ranges::any_of(zeros->bytes(), [](std::byte each) { return each != std::byte{}; }))
      reals = rewriter.call<op::Sub>(
          reals, rewriter.call(op::Cast{type}, zeros->reshaped(zeros->size() > 1 ? spread : Extents())));
    reals = rewriter.call<op::Mul>(reals, detail::cast(scales->aligned(), type).reshaped(spread));
    return rewriter.replace(detail::moved_to_extents(rewriter, reals, levels->extents()));
  }
};

}  // namespace graft::legal
