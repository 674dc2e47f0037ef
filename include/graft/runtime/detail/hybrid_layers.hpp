#pragma once

#include <graft/legalize/detail/building.hpp>

namespace graft::detail::fast {

/// TFLite's layers on floats whose weights alone are quantised become plain ones behind a DequantizeLinear.
struct HybridAsDequantized {
  static constexpr auto pattern = pattern::call<op::Quantized>(
      pattern::any<>(pattern::has_type(ElementType::f32)), pattern::constant<"weights">, pattern::rest<>);

  static bool rewrite(Constant weights, Rewriter& rewriter) {
    const auto root = rewriter.root().as<op::Quantized>();
    const Quantization& levels = weights.type().quantization();
    std::vector<Node> operands = root.inputs().to_vector();
    const auto is_quantized = [](Node x) { return x && x.type().is_quantized(); };
    const bool is_symmetric =
        std::count(levels.zero_points.begin(), levels.zero_points.end(), 0) == std::ssize(levels.zero_points);
    if (!root->operation || root.is_interpreted() || root.element_type() != ElementType::f32 || !levels ||
        !is_symmetric || std::count_if(operands.begin(), operands.end(), is_quantized) != 1)
      return rewriter.decline("it is not hybrid");
    operands[1] = rewriter.call(op::DequantizeLinear{levels.axis}, *weights, Tensor::list(levels.scales));
    return rewriter.replace(passes::detail::labeled(
        rewriter.call_erased(root->operation.info(), root->operation.erased(), operands), root));
  }
};

}  // namespace graft::detail::fast
