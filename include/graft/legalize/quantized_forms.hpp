#pragma once

// The other formats' ways to quantise become ONNX's, which is the one that a Session and a conversion know.
// The rules are for sweeps, and none is among `legal::Rules`.

#include <graft/eval/ov/quantization.hpp>
#include <graft/legalize/detail/levels.hpp>

namespace graft::legal {

/// Replaces a TFLite layer whose weights alone are quantised by a float layer and a DequantizeLinear of the
/// weights.
struct HybridAsDequantized {
  static constexpr auto pattern =
      call<op::Quantized>(any<>(has_type(ElementType::f32)), constant<"weights">, rest<>);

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
    return rewriter.replace(detail::labeled(
        rewriter.call_erased(root->operation.info(), root->operation.erased(), operands), root));
  }
};

/// Replaces a FakeQuantize to 256 values, of which zero is one, by a QuantizeLinear and a DequantizeLinear. A
/// value may round to the neighbouring integer.
struct FakeQuantizeAsLevels {
  static constexpr auto pattern =
      call<op::ov::FakeQuantize>(any<"x">(has_type(ElementType::f32)), rest<"limits">)
          .where(has_attribute(&op::ov::FakeQuantize::levels, 256));

  /// Whether to decline where every tie would go the other way.
  bool keeps_ties = true;

  bool rewrite(Node x, Operands limits, Rewriter& rewriter) const {
    const auto input = Steps::between(limits[0], limits[1]), output = Steps::between(limits[2], limits[3]);
    if (!input || !output) return rewriter.decline("it has no single scale and zero point");
    int exponent = 0;
    // With a step that is a power of two, ties are exact and common, and an odd zero point would turn each.
    if (keeps_ties && std::frexp(input->scale.at(0), &exponent) == 0.5 &&
        input->zero_point.at<std::int64_t>(0) % 2 != 0)
      return rewriter.decline("its ties would go the other way");
    const Node levels = rewriter.call<op::QuantizeLinear>(x, input->scale, input->zero_point);
    return rewriter.replace(rewriter.call<op::DequantizeLinear>(levels, output->scale, output->zero_point));
  }

 private:
  struct Steps {
    Tensor scale, zero_point;

    static std::optional<Steps> between(Node low, Node high) {
      if (!low.is<Constant>() || !high.is<Constant>() || !detail::is_one_element(low) ||
          !detail::is_one_element(high))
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

/// Replaces a FakeQuantize of weights by a DequantizeLinear of stored integers. It must round to at most 256
/// values, of which zero is one.
struct FakeQuantizedWeightsAsLevels {
  static constexpr auto pattern =
      call<op::ov::FakeQuantize>(constant<"weights">(has_type(ElementType::f32)), constant<>, constant<>,
                                 constant<"low">, constant<"high">);

  static bool rewrite(Call<op::ov::FakeQuantize> root, Constant weights, Constant low, Constant high,
                      Rewriter& rewriter) {
    const std::int64_t count = root->levels;
    Extents spread = low->extents();
    if (count > 256 || spread != high->extents() || root.shape() != weights.shape())
      return rewriter.decline("they are no bytes");
    spread.insert(spread.begin(), weights->rank() - spread.size(), 1);
    const auto axis = std::ranges::find(spread, std::ssize(*low));
    if (axis == spread.end()) return rewriter.decline("the limits vary along several axes");
    detail::LinearLevels levels{ElementType::i8, {{}, {}, axis - spread.begin()}};
    for (std::size_t i = 0; i < low->size(); ++i) {
      const double step = (high->at(i) - low->at(i)) / static_cast<double>(count - 1),
                   zero = std::round(-low->at(i) / step);
      if (!(step > 0 && zero >= 0 && zero < static_cast<double>(count) &&
            std::abs(zero + low->at(i) / step) <= 1e-4))
        return rewriter.decline("zero is no level");
      levels.quantization.scales.push_back(static_cast<float>(step));
      levels.quantization.zero_points.push_back(static_cast<std::int64_t>(zero) - count / 2);
    }
    return rewriter.replace(
        levels.dequantize(rewriter, levels.quantize(rewriter, rewriter.constant(rounded(root)))));
  }

 private:
  static Tensor rounded(Call<op::ov::FakeQuantize> call) {
    std::vector<Tensor> operands;
    for (const Node operand : call.inputs()) operands.push_back(operand.as<Constant>()->aligned());
    return evaluate(*call, Inputs(operands));
  }
};

/// Replaces OpenVINO's quantised weights by a DequantizeLinear. They are
/// `(Cast(integers) - zero points) * scales`, perhaps followed by Reshapes that join blocks or groups.
struct ScaledLevelsAsDequantized {
  static constexpr auto widened = call<op::Cast>(constant<"levels">);
  static constexpr auto pattern =
      call<op::Mul>(either(widened, call<op::Sub>(widened, any<"zeros">)), any<"scales">).where(is_float);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    return dequantize(*get<"levels">(match), get<"zeros">(match), get<"scales">(match), rewriter);
  }

 private:
  static Constant stored_behind(Node value) {
    return (value.is<op::Cast>() ? value.input(0) : value).as<Constant>();
  }

  static Tensor in_levels_exactly(const Tensor& numbers, ElementType type) {
    if (numbers.element_type() == type) return numbers;
    const Tensor wide = detail::cast(numbers.aligned(), ElementType::f32);
    const Tensor levels = detail::LinearLevels::in_levels(wide, type);
    return detail::cast(detail::unpacked_integers(levels), ElementType::f32) == wide ? levels : Tensor();
  }

  static Node last_reshape_of(Node value) {
    while (value.use_count() == 1) {
      const Node user = detail::oldest_user(value);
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
    const Tensor points = zeros ? in_levels_exactly(*zeros, type) : Tensor();
    if (given_zeros && (!points || (zeros->size() != 1 && zeros.shape() != scales.shape())))
      return rewriter.decline("the zero points are no levels, or not laid out like the scales");
    const Extents sizes = *last.shape().extents();
    const auto spread = spread_of(scales->extents(), levels.extents(), sizes);
    if (!spread) return rewriter.decline("the scales vary along several axes");
    const Extents layout = spread->block_size != 0 ? Extents{sizes[0], sizes[1] / spread->block_size}
                                                   : Extents{std::ssize(*scales)};
    const Node zero_points =
        zeros ? rewriter.constant(points.reshaped(zeros->size() == 1 ? Extents() : layout)) : Node();
    return rewriter.replace(
        last,
        rewriter.call(*spread, levels.reshaped(sizes),
                      detail::cast(scales->aligned(), root.element_type()).reshaped(layout), zero_points));
  }
};

/// Replaces OpenVINO's way to make bytes by a QuantizeLinear. That way is a FakeQuantize to whole numbers,
/// which FakeQuantizeAsLevels has rewritten by now, and then a Cast.
struct CastLevelsAsQuantized {
  static constexpr auto pattern = call<op::Cast>(bind<"whole">(
      call<op::DequantizeLinear>(bind<"stored">(call<op::QuantizeLinear>(any<"x">, rest<>)), rest<>)));

  static bool rewrite(Node root, Node whole, Node stored, Node x, Rewriter& rewriter) {
    auto levels = detail::LinearLevels::of(stored);
    const std::int64_t shift = root.element_type() == ElementType::i8 ? 128 : 0;
    if (!levels || levels->quantization.is_per_axis() ||
        detail::LinearLevels::of(whole) != detail::LinearLevels{ElementType::u8, {{1}, {shift}}})
      return rewriter.decline("the numbers are not the levels themselves");
    levels->type = root.element_type();
    levels->quantization.zero_points[0] -= shift;
    return levels->is_byte() && rewriter.replace(levels->quantize(rewriter, x));
  }
};

/// Replaces `(Cast(bytes) - zero point) * scale` of computed bytes by a DequantizeLinear.
struct ScaledBytesAsDequantized {
  static constexpr auto widened = call<op::Cast>(any<"x">(predicate("computed bytes", [](Node x) {
    return (x.is<op::QuantizeLinear>() || x.is<Parameter>()) && is_integral(x.element_type()) &&
           bit_width(x.element_type()) == 8;
  })));
  static constexpr auto pattern =
      call<op::Mul>(either(widened, call<op::Sub>(widened, any<"zero">)), constant<"scale">)
          .where(has_type(ElementType::f32));

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Node x = get<"x">(match), given = get<"zero">(match);
    const Constant scale = get<"scale">(match),
                   zero = (given.is<op::Cast>() ? given.input(0) : given).as<Constant>();
    if (scale->size() != 1 || (given && (!zero || zero->size() != 1)) ||
        equal(rewriter.root().shape(), x.shape()) != Truth::yes)
      return false;
    const double point = given ? zero->at(0) : 0;
    detail::LinearLevels levels{x.element_type(), {{scale->at<float>(0)}, {0}}};
    if (!(scale->at(0) > 0 && std::isfinite(scale->at(0)) && point == std::floor(point) &&
          point >= levels.lowest() && point <= levels.highest()))
      return rewriter.decline("the scale is not positive, or the zero point no level");
    levels.quantization.zero_points[0] = static_cast<std::int64_t>(point);
    return rewriter.replace(levels.dequantize(rewriter, x));
  }
};

/// The rules that turn the other formats' ways to quantise into ONNX's, which a Session and a conversion work
/// with. They are for sweeps, and are not among `legal::Rules`.
using QuantizedForms =
    GraphRewrite<HybridAsDequantized, FakeQuantizeAsLevels, FakeQuantizedWeightsAsLevels,
                 ScaledLevelsAsDequantized, CastLevelsAsQuantized, ScaledBytesAsDequantized>;

}  // namespace graft::legal
