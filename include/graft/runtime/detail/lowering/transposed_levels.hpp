#pragma once

#include <graft/runtime/detail/lowering/quantized.hpp>

namespace graft::detail::fast {

/// TFLite's 8-bit transposed convolution sums its integers on the f32 kernels, which is exact up to 2^24.
struct LowerQuantizedTransposed {
  static constexpr auto pattern = LowerQuantizedLayer::pattern;

  static bool rewrite(Call<op::Quantized> root, Constant weights, Rewriter& rewriter) {
    const auto* layer = root->operation.as<op::ChannelsLastConvTranspose>();
    const Extents sizes = weight_extents(weights);
    const Node x = root.input(0);
    if (layer == nullptr || sizes.size() != 4 || !x.shape().has_rank(4) ||
        !LowerQuantizedLayer::fits_kernels(root))
      return rewriter.decline("it is no transposed convolution of bytes");
    std::optional<QuantizedFilters> filters = LowerQuantizedLayer::scaling_of(root, sizes[0]);
    if (!filters) return rewriter.decline("a scale is out of range");
    take_multipliers_apart(*filters);
    std::vector<float> steps = weights->to_vector<float>();
    for (float& step : steps) step -= static_cast<float>(weights.type().quantization().zero_points[0]);
    const Levels levels{x.element_type(), 1,
                        static_cast<std::int32_t>(x.type().quantization().zero_points[0])};
    const Node input = labeled(rewriter.call(QuantizedElementwise{{{"Dequantize"}}, {levels}}, x), root);
    const Node sums = labeled(rewriter.call(*layer, input, Tensor::of(sizes, steps)), root);
    return rewriter.replace(
        rewriter.call(Requantized{{"Quantize"},
                                  std::make_shared<const QuantizedFilters>(std::move(*filters)),
                                  root->to,
                                  root->quantization},
                      sums));
  }
};

}  // namespace graft::detail::fast
