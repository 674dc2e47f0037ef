#pragma once

// The other formats' ways to quantise become ONNX's, which is the one that lowering knows.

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
    if (!root->operation || root.element_type() != ElementType::f32 || !levels || !is_symmetric ||
        std::count_if(operands.begin(), operands.end(), is_quantized) != 1)
      return rewriter.decline("it is not hybrid");
    operands[1] = rewriter.call(op::DequantizeLinear{levels.axis}, *weights, Tensor::list(levels.scales));
    return rewriter.replace(passes::detail::labeled(
        rewriter.call_erased(root->operation.info(), root->operation.erased(), operands), root));
  }
};

/// OpenVINO's 256 levels, if zero is one of them. Rounding may put a value on the next level.
struct FakeQuantizeAsLevels {
  static constexpr auto pattern =
      pattern::call<op::ov::FakeQuantize>(pattern::any<"x">(pattern::has_type(ElementType::f32)),
                                          pattern::rest<"limits">)
          .where(pattern::has_attribute(&op::ov::FakeQuantize::levels, 256));

  static bool rewrite(Node x, Operands limits, Rewriter& rewriter) {
    const auto input = Steps::between(limits[0], limits[1]), output = Steps::between(limits[2], limits[3]);
    if (!input || !output) return rewriter.decline("it has no single scale and zero point");
    int exponent = 0;
    // With a step that is a power of two, ties are exact and common, and an odd zero point would turn each.
    if (std::frexp(input->scale.at(0), &exponent) == 0.5 && input->zero_point.at<std::int64_t>(0) % 2 != 0)
      return rewriter.decline("its ties would go the other way");
    const Node levels = rewriter.call<op::QuantizeLinear>(x, input->scale, input->zero_point);
    return rewriter.replace(rewriter.call<op::DequantizeLinear>(levels, output->scale, output->zero_point));
  }

 private:
  struct Steps {
    Tensor scale, zero_point;

    static std::optional<Steps> between(Node low, Node high) {
      if (!low.is<Constant>() || !high.is<Constant>() || !passes::detail::is_one_element(low) ||
          !passes::detail::is_one_element(high))
        return {};
      const double first = low.as<Constant>()->at(0), step = (high.as<Constant>()->at(0) - first) / UINT8_MAX;
      const double zero = std::round(-first / step);
      constexpr double rounding_of_limits = 1e-4;  // in steps
      if (!(step > 0 && std::isnormal(static_cast<float>(step)) && zero >= 0 && zero <= UINT8_MAX &&
            std::abs(zero + first / step) <= rounding_of_limits))
        return {};
      return Steps{Tensor::scalar(static_cast<float>(step)), Tensor::filled(ElementType::u8, {}, zero)};
    }
  };
};

/// OpenVINO's weights: (Cast(levels) - zero points) * scales, and then perhaps Reshapes that join blocks or
/// groups.
struct ScaledLevelsAsDequantized {
  static constexpr auto widened = pattern::call<op::Cast>(pattern::constant<"levels">);
  static constexpr auto pattern =
      pattern::call<op::Mul>(pattern::either(widened, pattern::call<op::Sub>(widened, pattern::any<"zeros">)),
                             pattern::any<"scales">)
          .where(pattern::is_float);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    return dequantize(*get<"levels">(match), get<"zeros">(match), get<"scales">(match), rewriter);
  }

 private:
  static Constant stored_behind(Node value) {
    return (value.is<op::Cast>() ? value.input(0) : value).as<Constant>();
  }

  static Node last_reshape_of(Node value) {
    while (value.use_count() == 1) {
      const Node user = oldest_user(value);
      if (!user.is<op::Reshape>() || !user.shape().is_static() || user.graph() != value.graph() ||
          user.is_interpreted())
        break;
      value = user;
    }
    return value;
  }

  /// The attributes for scales of these sizes on `stored` levels that are seen as `sizes`.
  static std::optional<op::DequantizeLinear> spread_of(Extents scales, const Extents& stored,
                                                       const Extents& sizes) {
    const auto count = static_cast<std::int64_t>(element_count(scales));
    scales.insert(scales.begin(), stored.size() - scales.size(), 1);
    const auto own = std::find(scales.begin(), scales.end(), count);
    if (count == 1 || (sizes == stored && own != scales.end()))
      return op::DequantizeLinear{own - scales.begin()};
    const auto rest = std::mismatch(scales.begin(), scales.end(), stored.begin()).first;
    if (std::count(rest, scales.end(), 1) != scales.end() - rest || sizes.empty()) return {};
    if (count == sizes[0]) return op::DequantizeLinear{0};
    if (sizes.size() != 2 || count % sizes[0] != 0) return {};
    return op::DequantizeLinear{1, sizes[1] / (count / sizes[0])};
  }

  static bool dequantize(const Tensor& levels, Node given_zeros, Node given_scales, Rewriter& rewriter) {
    using enum ElementType;
    const Node root = rewriter.root(), last = last_reshape_of(root);
    const Constant scales = stored_behind(given_scales), zeros = stored_behind(given_zeros);
    const ElementType type = levels.element_type();
    if ((type != i8 && type != u8 && type != i4 && type != u4) || levels.rank() < 2 || levels.size() == 0 ||
        root.element_type() == f64 || root.shape() != Shape(levels.extents()) || !scales ||
        !is_floating(scales.element_type()) || !is_computable(scales.element_type()))
      return rewriter.decline("they are no scaled weights");
    if (given_zeros &&
        (!zeros || zeros.element_type() != type || (zeros->size() != 1 && zeros.shape() != scales.shape())))
      return rewriter.decline("the zero points are not laid out like the scales");
    const Extents sizes = *last.shape().extents();
    const auto spread = spread_of(scales->extents(), levels.extents(), sizes);
    if (!spread) return rewriter.decline("the scales vary along several axes");
    const Extents layout = spread->block_size != 0 ? Extents{sizes[0], sizes[1] / spread->block_size}
                                                   : Extents{std::ssize(*scales)};
    const Node zero_points =
        zeros ? rewriter.constant(zeros->reshaped(zeros->size() == 1 ? Extents() : layout)) : Node();
    return rewriter.replace(
        last, rewriter.call(*spread, levels.reshaped(sizes),
                            cast(scales->aligned(), root.element_type()).reshaped(layout), zero_points));
  }
};

using QuantizedForms = GraphRewrite<HybridAsDequantized, FakeQuantizeAsLevels, ScaledLevelsAsDequantized>;

}  // namespace graft::detail::fast
