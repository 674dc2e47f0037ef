#pragma once

// Elementwise mathematics in terms of less of it.

#include <graft/legalize/detail/building.hpp>
#include <graft/passes/catalogue/arithmetic_decompositions.hpp>

namespace graft::legal {

/// Sum, Min and Max of any number of operands take them two at a time.
template <class Many, class Pair = Many>
struct InPairs {
  static constexpr std::string_view name = "InPairs";
  static constexpr auto pattern = call<Many>(rest<"terms">);

  static bool rewrite(Operands terms, Rewriter& rewriter) {
    if (std::is_same_v<Many, Pair> && terms.size() == 2) return rewriter.decline("it has two operands");
    return rewriter.replace(detail::joined<Pair>(rewriter, terms.to_vector()));
  }
};

/// A Sum is Adds.
using SumAsAdds = InPairs<op::Sum, op::Add>;
/// A Min of two operands.
using MinInPairs = InPairs<op::Min>;
/// A Max of two operands.
using MaxInPairs = InPairs<op::Max>;

/// The sum over the count.
struct MeanAsSum : detail::OnReals {
  static constexpr auto pattern = call<op::Mean>(rest<"terms">).where(is_float);
  static constexpr auto replacement =
      call<op::Sum>(rest<"terms">) / computed<"terms">([](Operands terms) { return terms.size(); });
};

/// The negative of the least negative.
struct MaxAsMin : detail::OnReals {
  static constexpr auto pattern = call<op::Max>(x, y);
  static constexpr auto replacement = call<op::Neg>(call<op::Min>(call<op::Neg>(x), call<op::Neg>(y)));
};

/// For integers, which have no NaN.
struct MaxAsWhere : detail::OnIntegers {
  static constexpr auto pattern = call<op::Max>(x, y);
  static constexpr auto replacement = call<op::Where>(call<op::Less>(x, y), y, x);
};

/// For integers, which have no NaN.
struct MinAsWhere : detail::OnIntegers {
  static constexpr auto pattern = call<op::Min>(x, y);
  static constexpr auto replacement = call<op::Where>(call<op::Less>(x, y), x, y);
};

/// The positive part and the negative one.
struct AbsAsRelus : detail::OnReals {
  static constexpr auto pattern = call<op::Abs>(x);
  static constexpr auto replacement = call<op::Relu>(x) + call<op::Relu>(call<op::Neg>(x));
};

/// The larger of x and its negative.
struct AbsAsMax : detail::OnAnything {
  static constexpr auto pattern = call<op::Abs>(x(detail::holds_minus_one));
  static constexpr auto replacement = call<op::Max>(x, call<op::Neg>(x));
};

/// 0 - x
struct NegAsSub : detail::OnAnything {
  static constexpr auto pattern = call<op::Neg>(x);
  static constexpr auto replacement = 0 - x;
};

/// x + -y
struct SubAsNeg : detail::OnAnything {
  static constexpr auto pattern = x - y(detail::holds_minus_one);
  static constexpr auto replacement = x + call<op::Neg>(y);
};

/// With the guards of ConvertDivide.
struct DivAsReciprocal : detail::OnReals {
  static constexpr auto pattern = passes::ConvertDivide::pattern;
  static constexpr auto replacement = x * call<op::Reciprocal>(y);
};

/// 1 / x
struct ReciprocalAsDiv : detail::OnReals {
  static constexpr auto pattern = call<op::Reciprocal>(x);
  static constexpr auto replacement = 1 / x;
};

/// x to the power -1.
struct ReciprocalAsPow : detail::OnReals {
  static constexpr auto pattern = call<op::Reciprocal>(x);
  static constexpr auto replacement = call<op::Pow>(x, -1);
};

/// For the reciprocal of a root.
struct ReciprocalAsRsqrt : detail::OnReals {
  static constexpr auto pattern = call<op::Reciprocal>(call<op::Sqrt>(x));
  static constexpr auto replacement = call<op::Rsqrt>(x);
};

/// 1 / sqrt(x)
struct RsqrtAsSqrt : detail::OnReals {
  static constexpr auto pattern = call<op::Rsqrt>(x);
  static constexpr auto replacement = call<op::Reciprocal>(call<op::Sqrt>(x));
};

/// x * x
struct SquareAsMul : detail::OnReals {
  static constexpr auto pattern = call<op::Pow>(x, 2);
  static constexpr auto replacement = x * x;
};

/// x * x * x
struct CubeAsMul : detail::OnReals {
  static constexpr auto pattern = call<op::Pow>(x, 3);
  static constexpr auto replacement = x * x * x;
};

/// 1 / x
struct InversePowAsReciprocal : detail::OnReals {
  static constexpr auto pattern = call<op::Pow>(x, -1);
  static constexpr auto replacement = call<op::Reciprocal>(x);
};

/// The difference times itself.
struct SquaredDifferenceAsMul : detail::OnAnything {
  static constexpr auto difference = bind<"difference">(x - y);
  static constexpr auto pattern = call<op::SquaredDifference>(x, y);
  static constexpr auto replacement = difference * difference;
};

/// For floats.
struct FloorDivAsFloor : detail::OnReals {
  static constexpr auto pattern = call<op::FloorDiv>(x, y);
  static constexpr auto replacement = call<op::Floor>(x / y);
};

/// For integers: one less than the quotient where the two remainders differ.
struct FloorDivAsMod : detail::OnIntegers {
  static constexpr auto quotient = bind<"quotient">(x / y);
  static constexpr auto pattern = call<op::FloorDiv>(x, y);
  static constexpr auto replacement =
      call<op::Where>(call<op::Equal>(call<op::Mod>(x, y), x - quotient * y), quotient, quotient - 1);
};

/// For integers.
struct TruncatedModAsDiv : detail::OnIntegers {
  static constexpr auto pattern = call<op::Mod>(x, y).where(has_attribute(&op::Mod::fmod, true));
  static constexpr auto replacement = x - x / y * y;
};

/// For integers: the divisor is added to a remainder of the other sign.
struct FlooredModAsDiv : detail::OnIntegers {
  static constexpr auto left = bind<"left">(x - x / y * y);
  static constexpr auto pattern = call<op::Mod>(x, y).where(has_attribute(&op::Mod::fmod, false));
  static constexpr auto replacement =
      call<op::Where>(call<op::Less>(left * call<op::Sign>(y), 0), left + y, left);
};

/// -floor(-x)
struct CeilAsFloor : detail::OnReals {
  static constexpr auto pattern = call<op::Ceil>(x);
  static constexpr auto replacement = call<op::Neg>(call<op::Floor>(call<op::Neg>(x)));
};

/// -ceil(-x)
struct FloorAsCeil : detail::OnReals {
  static constexpr auto pattern = call<op::Floor>(x);
  static constexpr auto replacement = call<op::Neg>(call<op::Ceil>(call<op::Neg>(x)));
};

/// Zero and NaN stay.
struct SignAsWhere : detail::OnAnything {
  static constexpr auto pattern = call<op::Sign>(x(detail::holds_minus_one));
  static constexpr auto replacement =
      call<op::Where>(call<op::Greater>(x, 0), 1, call<op::Where>(call<op::Less>(x, 0), -1, x));
};

/// A half goes up from an odd number.
struct RoundAsFloor : detail::OnReals {
  static constexpr auto whole = bind<"whole">(call<op::Floor>(x));
  static constexpr auto part = bind<"part">(x - whole);
  static constexpr auto is_odd = call<op::Less>(call<op::Floor>(whole * 0.5) * 2, whole);
  static constexpr auto pattern = call<op::Round>(x);
  static constexpr auto replacement = call<op::Where>(
      call<op::Or>(call<op::Greater>(part, 0.5), call<op::And>(call<op::Equal>(part, 0.5), is_odd)),
      whole + 1, whole);
};

/// A half goes away from zero.
struct RoundAwayAsFloor : detail::OnReals {
  static constexpr auto size = bind<"size">(call<op::Abs>(x));
  static constexpr auto whole = bind<"whole">(call<op::Floor>(size));
  static constexpr auto pattern = call<op::ov::RoundAwayFromZero>(x);
  static constexpr auto replacement =
      call<op::Sign>(x) * call<op::Where>(call<op::Less>(size - whole, 0.5), whole, whole + 1);
};

/// Not x times its Rsqrt, which is NaN at zero.
struct SqrtAsRsqrt : detail::OnReals {
  static constexpr auto pattern = call<op::Sqrt>(x);
  static constexpr auto replacement = call<op::Reciprocal>(call<op::Rsqrt>(x));
};

/// The rules that replace elementwise arithmetic by simpler arithmetic. The list may grow.
using ArithmeticRules =
    GraphRewrite<SumAsAdds, MinInPairs, MaxInPairs, MeanAsSum, MaxAsMin, MaxAsWhere, MinAsWhere, AbsAsRelus,
                 AbsAsMax, NegAsSub, SubAsNeg, DivAsReciprocal, ReciprocalAsDiv, ReciprocalAsPow,
                 ReciprocalAsRsqrt, RsqrtAsSqrt, SquareAsMul, CubeAsMul, InversePowAsReciprocal,
                 SquaredDifferenceAsMul, FloorDivAsFloor, FloorDivAsMod, TruncatedModAsDiv, FlooredModAsDiv,
                 CeilAsFloor, FloorAsCeil, SignAsWhere, RoundAsFloor, RoundAwayAsFloor, SqrtAsRsqrt>;

}  // namespace graft::legal
