#pragma once

// Trigonometric, hyperbolic and exponential functions, in forms that keep their digits.

#include <graft/legalize/detail/building.hpp>
#include <numbers>

namespace graft::legal {

/// sin(x) / cos(x)
struct TanAsSinCos : detail::OnReals {
  static constexpr auto pattern = call<op::Tan>(x);
  static constexpr auto replacement = call<op::Sin>(x) / call<op::Cos>(x);
};

/// At 1 the quotient is infinite, and its Atan is right.
struct AsinAsAtan : detail::OnReals {
  static constexpr auto pattern = call<op::Asin>(x);
  static constexpr auto replacement = call<op::Atan>(x / call<op::Sqrt>((1 - x) * (1 + x)));
};

/// Twice the half angle.
struct AcosAsAtan : detail::OnReals {
  static constexpr auto pattern = call<op::Acos>(x);
  static constexpr auto replacement = 2 * call<op::Atan>(call<op::Sqrt>((1 - x) / (1 + x)));
};

/// By way of the root of the exponential, which overflows no sooner than the result.
struct CoshAsExp : detail::OnReals {
  static constexpr auto root = bind<"half">(call<op::Exp>(call<op::Abs>(x) * 0.5));
  static constexpr auto pattern = call<op::Cosh>(x);
  static constexpr auto replacement = root * 0.5 * root + 0.5 / root / root;
};

/// tanh(x) * cosh(x)
struct SinhAsTanh : detail::OnReals {
  static constexpr auto pattern = call<op::Sinh>(x);
  static constexpr auto replacement = call<op::Tanh>(x) * call<op::Cosh>(x);
};

/// Half the difference of two logarithms.
struct AtanhAsLog1p : detail::OnReals {
  static constexpr auto pattern = call<op::Atanh>(x);
  static constexpr auto replacement = (call<op::Log1p>(x) - call<op::Log1p>(call<op::Neg>(x))) * 0.5;
};

/// The terms are divided by the magnitude, so that no square overflows.
struct AsinhAsLog1p : detail::OnWideReals {
  static constexpr auto size = bind<"size">(call<op::Abs>(x));
  static constexpr auto inverse = bind<"inverse">(1 / size);
  static constexpr auto pattern = call<op::Asinh>(x);
  static constexpr auto replacement =
      call<op::Sign>(x) * call<op::Log1p>(size + size / (call<op::Sqrt>(1 + inverse * inverse) + inverse));
};

/// Each factor has a root of its own, so that no square overflows.
struct AcoshAsLog : detail::OnWideReals {
  static constexpr auto pattern = call<op::Acosh>(x);
  static constexpr auto replacement = call<op::Log>(x + call<op::Sqrt>(x - 1) * call<op::Sqrt>(x + 1));
};

/// Near zero, by the tangent of half the argument.
struct Expm1AsTanh : detail::OnReals {
  static constexpr auto half = bind<"half">(call<op::Tanh>(x * 0.5));
  static constexpr auto pattern = call<op::Expm1>(x);
  static constexpr auto replacement =
      call<op::Where>(call<op::Less>(call<op::Abs>(x), 0.5), 2 * half / (1 - half), call<op::Exp>(x) - 1);
};

/// The logarithm of the rounded sum, corrected by what the rounding lost.
struct Log1pAsLog : detail::OnReals {
  static constexpr auto rounded = bind<"rounded">(1 + x);
  static constexpr auto pattern = call<op::Log1p>(x);
  static constexpr auto replacement = call<op::Where>(
      call<op::Equal>(rounded, 1), x,
      call<op::Log>(rounded) * call<op::Where>(call<op::Greater>(x, 1), 1, x / (rounded - 1)));
};

/// For TFLite, which has GELU but no Erf. Near zero, where that cancels, it is the start of its series.
struct ErfAsGelu {
  static constexpr auto pattern = call<op::Erf>(any<"x">(has_type(ElementType::f32)));

  static bool rewrite(Node x, Rewriter& rewriter) {
    const Node size = rewriter.call<op::Abs>(x), square = rewriter.call<op::Mul>(x, x);
    Node series = rewriter.scalar(ElementType::f32, -std::numbers::inv_sqrtpi / 660);
    for (const double divisor : {108.0, -21.0, 5.0, -1.5, 0.5})
      series =
          rewriter.call<op::Add>(rewriter.call<op::Mul>(series, square), std::numbers::inv_sqrtpi / divisor);
    const Node scaled = rewriter.call<op::Mul>(rewriter.call<op::Min>(size, 6), std::numbers::sqrt2);
    const Node tail = rewriter.call<op::Sub>(
        rewriter.call<op::Div>(rewriter.call<op::Mul>(rewriter.call<op::Gelu>(scaled), 2), scaled), 1);
    return rewriter.replace(rewriter.call<op::Where>(rewriter.call<op::Greater>(size, 0.5),
                                                     rewriter.call<op::Mul>(tail, rewriter.call<op::Sign>(x)),
                                                     rewriter.call<op::Mul>(series, x)));
  }
};

/// The rules that replace trigonometric, hyperbolic and exponential functions by each other. The list may
/// grow.
using TranscendentalRules =
    GraphRewrite<TanAsSinCos, AsinAsAtan, AcosAsAtan, CoshAsExp, SinhAsTanh, AtanhAsLog1p, AsinhAsLog1p,
                 AcoshAsLog, Expm1AsTanh, Log1pAsLog, ErfAsGelu>;

}  // namespace graft::legal
