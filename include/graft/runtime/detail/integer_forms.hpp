#pragma once

// Dynamic quantisation, as OpenVINO and some exporters spell it out, becomes the form that lowering knows.

#include <graft/legalize/detail/building.hpp>

namespace graft::detail::fast {

/// OpenVINO's DynamicQuantizeLinear. Rounding may put a value on the next level, and a tensor of zeros gets a
/// scale of 1 where OpenVINO divides by 0.
struct SpelledOutRangeAsLevels {
  static constexpr auto is_f32_scalar = pattern::has_type(ElementType::f32) && pattern::has_rank(0);
  static constexpr auto is_u8 = pattern::has_type(ElementType::u8);
  static constexpr auto x = pattern::any<"x">;
  static constexpr auto span = pattern::any<"span">;
  static constexpr auto steps = pattern::call<op::Round>(x * UINT8_MAX / span);
  static constexpr auto pattern =
      pattern::call<op::Cast>(
          pattern::call<op::Clip>(steps + pattern::call<op::Cast>(pattern::any<"zero">), 0, UINT8_MAX))
          .where(is_u8);

  static bool rewrite(Node x, Node span, Node zero, Rewriter& rewriter) {
    const Node scale = scale_behind(x, span, zero);
    if (!scale) return rewriter.decline("the levels do not span the operand");
    const Node tuple = passes::detail::labeled(rewriter.call<op::DynamicQuantizeLinear>(x), rewriter.root());
    rewriter.replace(rewriter.element(tuple, 0));
    rewriter.replace(zero, rewriter.element(tuple, 2));
    return rewriter.replace(scale, rewriter.element(tuple, 1));
  }

 private:
  /// Nothing unless `span` and `zero` are those of the range of `x`.
  static Node scale_behind(Node x, Node span, Node zero) {
    using pattern::any;
    using pattern::call;
    constexpr auto high =
        call<op::Max>(call<op::ReduceMax>(any<"x">, pattern::rest<>).where(is_f32_scalar), 0);
    constexpr auto low =
        call<op::Min>(call<op::ReduceMin>(any<"x">, pattern::rest<>).where(is_f32_scalar), 0);
    constexpr auto step = pattern::bind<"scale">(
        pattern::either(any<"span"> * pattern::number(1.0 / UINT8_MAX), any<"span"> / UINT8_MAX));
    const auto range = pattern::match((high - low).where(is_f32_scalar), span);
    const auto origin =
        pattern::match(call<op::Cast>(call<op::Clip>(call<op::Round>((0 - any<"low">) / step), 0, UINT8_MAX))
                           .where(is_u8 && pattern::has_rank(0)),
                       zero);
    if (!range || !origin || get<"x">(*range) != x || get<"span">(*origin) != span ||
        get<"low">(*origin) != span.input(1))
      return {};
    return get<"scale">(*origin);
  }
};

/// OpenVINO's MatMulInteger and ConvInteger are layers on i32 whose factors were bytes.
struct WidenedLayerAsInteger {
  static constexpr auto pattern =
      pattern::call<op::MatMul, op::TransposedMatMul, op::Conv>(pattern::any<"x">, pattern::any<"weights">)
          .where(pattern::has_type(ElementType::i32) && legal::detail::on_known_ranks);

  static bool rewrite(Node root, Node x, Node weights, Rewriter& rewriter) {
    Factor a = widened_bytes(x);
    Factor b = a.bytes && weights.is<Constant>() ? narrowed(rewriter, *weights.as<Constant>())
                                                 : widened_bytes(weights);
    if (!a.bytes || !b.bytes) return rewriter.decline("its factors are not bytes");
    if (const auto product = root.as<op::TransposedMatMul>()) {
      a.bytes = legal::detail::with_last_axes_swapped(rewriter, a.bytes, product->transpose_a);
      b.bytes = legal::detail::with_last_axes_swapped(rewriter, b.bytes, product->transpose_b);
    }
    const std::vector operands{a.bytes, b.bytes, a.zero_point, b.zero_point};
    const auto convolution = root.as<op::Conv>();
    return rewriter.replace(
        passes::detail::labeled(convolution ? Node(rewriter.call(op::ConvInteger{*convolution}, operands))
                                            : Node(rewriter.call(op::MatMulInteger{}, operands)),
                                root));
  }

 private:
  struct Factor {
    Node bytes = {}, zero_point = {};
  };

  static Node bytes_behind(Node value) {
    const Node source = value.is<op::Cast>() ? value.input(0) : Node();
    const bool is_bytes =
        source && (source.element_type() == ElementType::u8 || source.element_type() == ElementType::i8);
    return is_bytes && !source.type().is_quantized() ? source : Node();
  }

  static Factor widened_bytes(Node value) {
    if (!value.is<op::Sub>()) return {bytes_behind(value)};
    const Node bytes = bytes_behind(value.input(0)), zero_point = bytes_behind(value.input(1));
    if (!bytes || !zero_point || zero_point.element_type() != bytes.element_type() ||
        !zero_point.shape().element_count().is(1) || !broadcasts_into(zero_point.shape(), bytes.shape()))
      return {};
    return {bytes, zero_point};
  }

  static Factor narrowed(Builder& builder, const Tensor& weights) {
    std::vector<std::int32_t> levels = weights.to_vector<std::int32_t>();
    std::int32_t low = 0, high = 0;
    for (const std::int32_t level : levels) {
      low = std::min(low, level);
      high = std::max(high, level);
    }
    if (high > low + UINT8_MAX) return {};
    const std::int32_t zero_point = std::clamp(0, INT8_MIN - low, INT8_MAX - high);
    for (std::int32_t& level : levels) level += zero_point;
    return {builder.constant(cast(Tensor::of(weights.extents(), levels), ElementType::i8)),
            builder.scalar(ElementType::i8, zero_point)};
  }
};

/// A bias of integers is added after the Cast, where it can be a stage of the layer. Only rounding differs.
struct AddIntegerBiasAsReals {
  static constexpr auto sums = pattern::bind<"sums">(
      pattern::call<op::ConvInteger, op::MatMulInteger>(pattern::rest<>).where(pattern::used_once));
  static constexpr auto pattern =
      pattern::call<op::Cast>((sums + pattern::any<"bias">).where(pattern::used_once))
          .where(pattern::has_type(ElementType::f32));

  static bool rewrite(Node sums, Node bias, Rewriter& rewriter) {
    return rewriter.replace(rewriter.call<op::Add>(legal::detail::in_type(rewriter, sums, ElementType::f32),
                                                   legal::detail::in_type(rewriter, bias, ElementType::f32)));
  }
};

using IntegerForms = GraphRewrite<SpelledOutRangeAsLevels, WidenedLayerAsInteger, AddIntegerBiasAsReals>;

}  // namespace graft::detail::fast
