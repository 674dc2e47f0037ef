#pragma once

// Rules that spell an arithmetic operator with others, for runtimes that lack it.

#include <graft/ops/activation.hpp>
#include <graft/ops/math.hpp>
#include <graft/ops/matrix.hpp>
#include <graft/passes/detail/compressed_weights.hpp>
#include <graft/passes/detail/grouped_weights.hpp>
#include <graft/passes/detail/queries.hpp>
#include <graft/passes/detail/stored_values.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

constexpr bool is_signed_integral(ElementType type) {
  using enum ElementType;
  return type == i8 || type == i16 || type == i32 || type == i64;
}

inline constexpr auto holds_minus_one = predicate("a signed or floating-point type", [](Node node) {
  return is_floating(node.element_type()) || is_signed_integral(node.element_type());
});

/// The lowest value of a signed integer type is its own negative.
inline bool excludes_lowest_value(Node node) {
  const int bits = bit_width(node.element_type());
  if (has_stored_value(node)) {
    const auto values = stored_value(node).to_vector<std::int64_t>();
    return std::find(values.begin(), values.end(), INT64_MIN >> (64 - bits)) == values.end();
  }
  if (node.is<op::Cast>()) {
    const ElementType source = node.input(0).element_type();
    if (source == ElementType::boolean || (is_integral(source) && bit_width(source) < bits)) return true;
  }
  return node.is<op::Relu>() || node.is<op::Shape>();
}

inline constexpr auto can_be_negated = predicate("values whose negatives the type holds", [](Node node) {
  const ElementType type = node.element_type();
  return is_floating(type) || (is_signed_integral(type) && excludes_lowest_value(node));
});

/// Only a constant can be told not to have one.
inline bool may_have_reciprocal(Node divisor) {
  if (!has_stored_value(divisor)) return true;
  const auto reciprocal = [](double one, double value) { return value == 0 ? 0 : one / value; };
  return is_all_finite(
      cast(zip_reals(Tensor::scalar(1.0), stored_value(divisor), reciprocal), divisor.element_type()));
}

/// 41 * (1 / 41) is just under 1, so a quotient that is cut to a whole number must stay a quotient.
inline bool is_cut_to_whole_number(Node quotient) {
  return any_user(quotient, [](Node user) {
    return is_call_of<op::Floor, op::Ceil>(user) || (user.is<op::Cast>() && is_integral(user.element_type()));
  });
}

/// Runtimes look for the Sub that takes a zero point off compressed weights, or off the bytes going into a
/// product.
inline bool takes_off_zero_point(Node difference) {
  if (widens_quantized_weights(difference.input(0))) return true;
  if (bit_width(difference.element_type()) != 8 || difference.use_count() != 1) return false;
  const Node user = difference.users()[0].user;
  return user.is<op::Conv>() || user.is<op::ConvTranspose>() || user.is<op::MatMul>() ||
         user.is<op::TransposedMatMul>() || (user.is<op::Reshape>() && feeds_grouped_convolution(user));
}

}  // namespace detail

struct ConvertDivide {
  static constexpr Synopsis synopsis{"x / y", "x * Pow(y, -1)", Exactness::rounding};
  static constexpr auto x = any<"x">(is_float);
  static constexpr auto y = any<"y">(predicate("a finite reciprocal", detail::may_have_reciprocal));
  static constexpr auto pattern =
      (x / y).where(!predicate("a quotient that is cut to a whole number", detail::is_cut_to_whole_number));
  static constexpr auto replacement = x * call<op::Pow>(y, -1);
};

struct ConvertMinimum {
  static constexpr Synopsis synopsis{"Min(x, y)", "Max(x * -1, y * -1) * -1", Exactness::exact};
  static constexpr auto x = any<"x">(detail::can_be_negated);
  static constexpr auto y = any<"y">(detail::can_be_negated);
  static constexpr auto pattern = call<op::Min>(x, y);
  static constexpr auto replacement = call<op::Max>(x * -1, y * -1) * -1;
};

/// Exact for integers. A floating-point result can be off by a whole y where x is near a multiple of y, and
/// means nothing once the quotient is too large for the type to count in ones.
struct ConvertMod {
  static constexpr Synopsis synopsis{
      "Mod(x, y), with the sign of x",
      "Sign(x) * (Abs(x) - whole quotient * Abs(y)); for integers x - x / y * y", Exactness::rounding,
      "ONNX, OpenVINO"};
  static constexpr auto pattern =
      call<op::Mod>(any<"x">, any<"y">).where(has_attribute(&op::Mod::fmod, true));

  static bool rewrite(Node x, Node y, Rewriter& rewriter) {
    const ElementType type = x.element_type();
    // Integers need no magnitudes, which their lowest value lacks.
    if (is_integral(type))
      return rewriter.replace(
          rewriter.call<op::Sub>(x, rewriter.call<op::Mul>(rewriter.call<op::Div>(x, y), y)));
    if (!is_floating(type)) return rewriter.decline("the element type is ", type);
    if (detail::has_stored_value(y) && !detail::is_all_finite(detail::stored_value(y)))
      return rewriter.decline("the divisor is not finite");
    const Node dividend = rewriter.call<op::Abs>(x);
    const Node divisor = rewriter.call<op::Abs>(y);
    const Node whole = rewriter.call(op::Cast{ElementType::i64}, rewriter.call<op::Div>(dividend, divisor));
    const Node taken = rewriter.call<op::Mul>(rewriter.call(op::Cast{type}, whole), divisor);
    const Node left = rewriter.call<op::Sub>(dividend, taken);
    return rewriter.replace(rewriter.call<op::Mul>(rewriter.call<op::Sign>(x), left));
  }
};

struct ConvertNegative {
  static constexpr Synopsis synopsis{"Neg(x)", "x * -1", Exactness::exact};
  static constexpr auto x = any<"x">(detail::holds_minus_one);
  static constexpr auto pattern = call<op::Neg>(x);
  static constexpr auto replacement = x * -1;
};

struct ConvertSubtract {
  static constexpr Synopsis synopsis{"x - y", "x + y * -1", Exactness::exact};
  static constexpr auto x = any<"x">;
  static constexpr auto y = any<"y">(detail::holds_minus_one);
  static constexpr auto pattern = (x - y).where(!predicate("a zero point", detail::takes_off_zero_point));
  static constexpr auto replacement = x + y * -1;
};

}  // namespace graft::passes
