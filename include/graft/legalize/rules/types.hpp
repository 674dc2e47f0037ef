#pragma once

// Calls on quantised values and narrow floats, in terms of calls on f32.

#include <graft/legalize/detail/building.hpp>
#include <graft/passes/detail/stored_values.hpp>

namespace graft::legal {
namespace detail {

/// A scale or zero point as reals, laid out to broadcast against `data`.
inline Node along_axis(Builder& builder, Node list, Node data, std::int64_t axis,
                       ElementType type = ElementType::f32) {
  const Node reals = in_type(builder, list, type);
  if (list.shape().element_count().is(1))
    return list.shape().has_rank(0) ? reals : reshaped(builder, reals, {});
  Extents sizes(axes_from(axis, data).size(), 1);
  sizes[0] = -1;
  return reshaped(builder, reals, sizes);
}

/// Those of a MatMulInteger's left or right factor, laid out to broadcast against it.
inline Node zero_points_of_factor(Builder& builder, Operands x, std::size_t side, ElementType type) {
  const Node zero = in_type(builder, x[2 + side], type);
  return side == 0 && zero.shape().has_rank(1) && x[0].shape().rank() > 1 ? reshaped(builder, zero, {-1, 1})
                                                                          : zero;
}

inline constexpr auto holds_small_integers = predicate("integers of 8 or 16 bits", [](Node node) {
  return is_integral(node.element_type()) && is_computable(node.element_type()) &&
         bit_width(node.element_type()) <= 16;
});

inline bool is_half(Node node) {
  return node && (node.element_type() == ElementType::f16 || node.element_type() == ElementType::bf16);
}

/// Runs the root on operands of the types that `widened(Node)` gives, and casts its results back.
bool replace_in_wider_types(Rewriter& rewriter, const auto& widened) {
  const Node root = rewriter.root();
  std::vector<Node> operands = root.inputs().to_vector();
  for (Node& x : operands) x = x ? in_type(rewriter, x, widened(x)) : x;
  if (operands == root.inputs().to_vector()) return false;
  const Node wide = labeled(rewriter.call_like(root, operands), root);
  if (!root.type().is_tuple()) return rewriter.replace(in_type(rewriter, wide, root.element_type()));
  return replace_members(rewriter, [&](Call<op::TupleGetItem> item) {
    return in_type(rewriter, rewriter.call(*item, wide), item.element_type());
  });
}

}  // namespace detail

/// (x - zero point) * scale
struct DequantizeAsMul {
  static constexpr auto pattern =
      call<op::DequantizeLinear>(any<"x">(is_integer), any<"scale">(has_type(ElementType::f32)),
                                 or_absent(any<"zero">))
          .where(has_type(ElementType::f32) && detail::on_known_ranks &&
                 has_attribute(&op::DequantizeLinear::block_size, 0));

  static bool rewrite(Call<op::DequantizeLinear> call, Node x, Node scale, Node zero, Rewriter& rewriter) {
    Node steps = rewriter.call(op::Cast{ElementType::f32}, x);
    if (zero) steps = rewriter.call<op::Sub>(steps, detail::along_axis(rewriter, zero, x, call->axis));
    return rewriter.replace(
        rewriter.call<op::Mul>(steps, detail::along_axis(rewriter, scale, x, call->axis)));
  }
};

/// clip(round(x / scale) + zero point)
struct QuantizeAsRound {
  static constexpr auto pattern =
      call<op::QuantizeLinear>(any<"x">(has_type(ElementType::f32)), any<"scale">(has_type(ElementType::f32)),
                               or_absent(any<"zero">))
          .where(detail::holds_small_integers && detail::on_known_ranks &&
                 has_attribute(&op::QuantizeLinear::block_size, 0) &&
                 has_attribute(&op::QuantizeLinear::precision, ElementType::unknown));

  static bool rewrite(Call<op::QuantizeLinear> call, Node x, Node scale, Node zero, Rewriter& rewriter) {
    const auto limit = [&](double beyond) { return Tensor::filled(call.element_type(), {}, beyond).at(0); };
    Node steps = rewriter.call<op::Round>(
        rewriter.call<op::Div>(x, detail::along_axis(rewriter, scale, x, call->axis)));
    if (zero) steps = rewriter.call<op::Add>(steps, detail::along_axis(rewriter, zero, x, call->axis));
    return rewriter.replace(rewriter.call(op::Cast{call.element_type()},
                                          rewriter.call<op::Clip>(steps, limit(-1e9), limit(1e9))));
  }
};

/// The layer on reals, between DequantizeLinear and QuantizeLinear. Sums in f32 may put a result on the next
/// level.
struct QLinearAsDequantized {
  static constexpr auto pattern = call<op::QLinearConv, op::QLinearMatMul>(rest<"x">);

  static bool rewrite(Node layer, Operands x, Rewriter& rewriter) {
    for (const std::size_t scale : {1U, 4U, 6U}) {
      for (const Node each : {x[scale], x[scale + 1]}) {
        if (!(each.shape().has_rank(0) || each.shape().has_rank(1)) ||
            (scale != 4 && !detail::is_one_element(each)))
          return rewriter.decline("the scales and zero points are not of the usual shapes");
      }
      if (x[scale].element_type() != ElementType::f32 || !is_integral(x[scale + 1].element_type()) ||
          bit_width(x[scale + 1].element_type()) != 8)
        return rewriter.decline("the scales are not f32, or the values no bytes");
    }
    const auto convolution = layer.as<op::QLinearConv>();
    const Node input = rewriter.call<op::DequantizeLinear>(x[0], x[1], x[2]);
    const Node weights = rewriter.call(op::DequantizeLinear{convolution ? 0 : -1}, x[3], x[4], x[5]);
    Node bias;
    if (x[8] && x[1].is<Constant>() && x[4].is<Constant>()) {
      std::vector<float> steps = x[4].as<Constant>()->to_vector<float>();
      for (float& step : steps) step *= x[1].as<Constant>()->at<float>(0);
      bias = rewriter.call(op::DequantizeLinear{0}, x[8], Tensor::list(steps));
    } else if (x[8]) {
      bias = rewriter.call(op::DequantizeLinear{0}, x[8], rewriter.call<op::Mul>(x[1], x[4]));
    }
    const Node reals = convolution ? Node(rewriter.call<op::Conv>(*convolution, input, weights, bias))
                                   : Node(rewriter.call<op::MatMul>(input, weights));
    return rewriter.replace(rewriter.call<op::QuantizeLinear>(detail::labeled(reals, layer), x[6], x[7]));
  }
};

/// The product of the differences, in i32.
struct IntegerMatMulAsMatMul {
  static constexpr auto pattern = call<op::MatMulInteger>(rest<"x">).where(detail::on_known_ranks);

  static bool rewrite(Operands x, Rewriter& rewriter) {
    std::array factors{x[0], x[1]};
    for (std::size_t i = 0; i < factors.size(); ++i) {
      factors[i] = detail::in_type(rewriter, factors[i], ElementType::i32);
      if (x[2 + i])
        factors[i] = rewriter.call<op::Sub>(factors[i],
                                            detail::zero_points_of_factor(rewriter, x, i, ElementType::i32));
    }
    return rewriter.replace(rewriter.call<op::MatMul>(factors[0], factors[1]));
  }
};

/// TFLite's quantised call is its operation between Dequantize and Quantize. Rounding may put a result on the
/// next level.
struct QuantizedAsReals {
  static constexpr auto pattern = call<op::Quantized>(rest<"x">);

  static bool rewrite(Call<op::Quantized> call, Operands x, Rewriter& rewriter) {
    if (!call->operation || call.type().is_tuple()) return rewriter.decline("it has no single result");
    std::vector<Node> operands = x.to_vector();
    for (Node& operand : operands) {
      if (!operand || !operand.type().is_quantized()) continue;
      if (call->ignores_scales && operand.type().quantization() != call->quantization)
        return rewriter.decline("it reads the same integers on another scale");
      operand = rewriter.call<op::Dequantize>(operand);
    }
    const Node reals = detail::labeled(
        rewriter.call_erased(call->operation.info(), call->operation.erased(), operands), call);
    return rewriter.replace(call.type().is_quantized()
                                ? rewriter.call(op::Quantize{call->to, call->quantization}, reals)
                                : reals);
  }
};

/// Any call on f16 or bf16 runs in f32, between Casts.
struct HalvesAsFloats {
  static constexpr auto pattern = any<>(predicate("a call on f16 or bf16", [](Node call) {
    return std::any_of(call.inputs().begin(), call.inputs().end(), detail::is_half) &&
           !detail::is_call_of<op::Cast, op::CastLike, op::Opaque, op::Dequantize, op::Return, op::MakeTuple>(
               call) &&
           !call.input(0).is<Body>() && !(call.is<op::Clip>() && !(call.input(1) && call.input(2)));
  }));

  static bool rewrite(Rewriter& rewriter) {
    return detail::replace_in_wider_types(
        rewriter, [](Node x) { return detail::is_half(x) ? ElementType::f32 : x.element_type(); });
  }
};

/// The exponent of a float takes its type.
struct PowInOneType {
  static constexpr auto pattern = call<op::Pow>(any<"x">(detail::is_wide_float), any<"exponent">);

  static bool rewrite(Node x, Node exponent, Rewriter& rewriter) {
    return exponent.element_type() != x.element_type() &&
           rewriter.replace(rewriter.call<op::Pow>(x, detail::in_type(rewriter, exponent, x.element_type())));
  }
};

/// The range of the operand and zero gives the scale and the zero point.
struct DynamicQuantizeAsQuantize {
  static constexpr auto x = any<"x">(has_type(ElementType::f32) && has_static_rank);
  static constexpr auto low = bind<"low">(
      call<op::Min>(call<op::ReduceMin>(x).with([](Node /*old*/) { return op::ReduceMin{false}; }), 0));
  static constexpr auto width = bind<"width">(
      call<op::Max>(call<op::ReduceMax>(x).with([](Node /*old*/) { return op::ReduceMax{false}; }), 0) - low);
  static constexpr auto scale = bind<"scale">(call<op::Where>(call<op::Greater>(width, 0), width / 255, 1));
  static constexpr auto zero = bind<"zero">(call<op::QuantizeLinear>(call<op::Neg>(low), scale));
  static constexpr auto pattern = call<op::DynamicQuantizeLinear>(x);
  static constexpr auto replacement = together(call<op::QuantizeLinear>(x, scale, zero), scale, zero);
};

/// The levels are counted from the lowest.
struct FakeQuantAsRound {
  static constexpr auto pattern = call<op::FakeQuant>(any<"x">(has_type(ElementType::f32)));

  static bool rewrite(Call<op::FakeQuant> call, Node x, Rewriter& rewriter) {
    const auto [lowest, highest, step] = call->levels();
    const Node above_lowest = rewriter.call<op::Sub>(rewriter.call<op::Clip>(x, lowest, highest), lowest);
    const Node level =
        rewriter.call<op::ov::RoundAwayFromZero>(rewriter.call<op::Mul>(above_lowest, 1 / step));
    return rewriter.replace(rewriter.call<op::Add>(rewriter.call<op::Mul>(level, step), lowest));
  }
};

/// In f64, which holds the sums exactly.
struct IntegerConvAsConv {
  static constexpr auto pattern = call<op::ConvInteger>(rest<"x">).where(detail::on_known_ranks);

  static bool rewrite(Call<op::ConvInteger> conv, Operands x, Rewriter& rewriter) {
    std::array factors{x[0], x[1]};
    for (std::size_t i = 0; i < factors.size(); ++i) {
      factors[i] = detail::in_type(rewriter, factors[i], ElementType::f64);
      if (x[2 + i])
        factors[i] = rewriter.call<op::Sub>(
            factors[i], detail::along_axis(rewriter, x[2 + i], factors[i], 0, ElementType::f64));
    }
    return rewriter.replace(
        rewriter.call(op::Cast{ElementType::i32}, rewriter.call<op::Conv>(*conv, factors[0], factors[1])));
  }
};

/// The rules that replace calls on quantised values and 16-bit floats by calls on f32. The list may grow.
using TypeRules = GraphRewrite<DequantizeAsMul, QuantizeAsRound, QLinearAsDequantized, IntegerMatMulAsMatMul,
                               QuantizedAsReals, HalvesAsFloats, DynamicQuantizeAsQuantize, FakeQuantAsRound,
                               IntegerConvAsConv, PowInOneType>;

}  // namespace graft::legal
