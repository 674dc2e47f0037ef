#pragma once

// Comparisons, and operations on truth values and on bits.

#include <graft/legalize/detail/building.hpp>

namespace graft::legal {

/// The operands change places.
struct LessAsGreater : detail::OnAnything {
  static constexpr auto pattern = call<op::Less>(x, y);
  static constexpr auto replacement = call<op::Greater>(y, x);
};

/// The operands change places.
struct GreaterAsLess : detail::OnAnything {
  static constexpr auto pattern = call<op::Greater>(x, y);
  static constexpr auto replacement = call<op::Less>(y, x);
};

/// The operands change places.
struct AtLeastAsAtMost : detail::OnAnything {
  static constexpr auto pattern = call<op::GreaterOrEqual>(x, y);
  static constexpr auto replacement = call<op::LessOrEqual>(y, x);
};

/// The operands change places.
struct AtMostAsAtLeast : detail::OnAnything {
  static constexpr auto pattern = call<op::LessOrEqual>(x, y);
  static constexpr auto replacement = call<op::GreaterOrEqual>(y, x);
};

/// Not the negation of Greater, which would be true for NaN.
struct AtMostAsOr : detail::OnAnything {
  static constexpr auto pattern = call<op::LessOrEqual>(x, y);
  static constexpr auto replacement = call<op::Or>(call<op::Less>(x, y), call<op::Equal>(x, y));
};

/// The negation of Greater, where there is no NaN.
struct AtMostAsNot : detail::OnIntegers {
  static constexpr auto pattern = call<op::LessOrEqual>(x, y);
  static constexpr auto replacement = call<op::Not>(call<op::Greater>(x, y));
};

/// The negation of Equal.
struct NotEqualAsNot : detail::OnAnything {
  static constexpr auto pattern = call<op::tflite::NotEqual>(x, y);
  static constexpr auto replacement = call<op::Not>(call<op::Equal>(x, y));
};

/// De Morgan's law.
struct OrAsAnd : detail::OnAnything {
  static constexpr auto pattern = call<op::Or>(x, y);
  static constexpr auto replacement = call<op::Not>(call<op::And>(call<op::Not>(x), call<op::Not>(y)));
};

/// De Morgan's law.
struct AndAsOr : detail::OnAnything {
  static constexpr auto pattern = call<op::And>(x, y);
  static constexpr auto replacement = call<op::Not>(call<op::Or>(call<op::Not>(x), call<op::Not>(y)));
};

/// Either, and not both.
struct XorAsAnd : detail::OnAnything {
  static constexpr auto pattern = call<op::Xor>(x, y);
  static constexpr auto replacement = call<op::And>(call<op::Or>(x, y), call<op::Not>(call<op::And>(x, y)));
};

/// Only NaN differs from itself.
struct IsNanAsEqual : detail::OnReals {
  static constexpr auto pattern = call<op::IsNaN>(x);
  static constexpr auto replacement = call<op::Not>(call<op::Equal>(x, x));
};

/// A sign that is not detected is compared with NaN, which nothing equals.
struct IsInfAsEqual : detail::OnReals {
  static constexpr auto high =
      computed([](Call<op::IsInf> test) { return test->detect_positive ? HUGE_VAL : std::nan(""); });
  static constexpr auto low =
      computed([](Call<op::IsInf> test) { return test->detect_negative ? -HUGE_VAL : std::nan(""); });
  static constexpr auto pattern = call<op::IsInf>(x);
  static constexpr auto replacement = call<op::Or>(call<op::Equal>(x, high), call<op::Equal>(x, low));
};

/// De Morgan's law.
struct BitwiseOrAsAnd : detail::OnIntegers {
  static constexpr auto pattern = call<op::BitwiseOr>(x, y);
  static constexpr auto replacement =
      call<op::BitwiseNot>(call<op::BitwiseAnd>(call<op::BitwiseNot>(x), call<op::BitwiseNot>(y)));
};

/// The bits of either, less those of both.
struct BitwiseXorAsAnd : detail::OnIntegers {
  static constexpr auto pattern = call<op::BitwiseXor>(x, y);
  static constexpr auto replacement = call<op::BitwiseOr>(x, y) - call<op::BitwiseAnd>(x, y);
};

/// For signed integers.
struct BitwiseNotAsSub : detail::OnIntegers {
  static constexpr auto pattern = call<op::BitwiseNot>(x);
  static constexpr auto replacement = -1 - x;
};

/// Neither is larger, and neither is NaN.
struct EqualAsAnd : detail::OnAnything {
  static constexpr auto pattern = call<op::Equal>(x(is_float || is_integer), y);
  static constexpr auto replacement =
      call<op::And>(call<op::LessOrEqual>(x, y), call<op::GreaterOrEqual>(x, y));
};

/// The difference from true.
struct NotAsXor : detail::OnAnything {
  static constexpr auto pattern = call<op::Not>(x);
  static constexpr auto replacement = call<op::Xor>(x, 1);
};

/// De Morgan's law.
struct BitwiseAndAsOr : detail::OnIntegers {
  static constexpr auto pattern = call<op::BitwiseAnd>(x, y);
  static constexpr auto replacement =
      call<op::BitwiseNot>(call<op::BitwiseOr>(call<op::BitwiseNot>(x), call<op::BitwiseNot>(y)));
};

/// The rules that replace comparisons, and operations on truth values and on bits. The list may grow.
using LogicRules =
    GraphRewrite<LessAsGreater, GreaterAsLess, AtLeastAsAtMost, AtMostAsAtLeast, AtMostAsOr, AtMostAsNot,
                 NotEqualAsNot, OrAsAnd, AndAsOr, XorAsAnd, IsNanAsEqual, IsInfAsEqual, BitwiseOrAsAnd,
                 BitwiseXorAsAnd, BitwiseNotAsSub, EqualAsAnd, NotAsXor, BitwiseAndAsOr>;

}  // namespace graft::legal
