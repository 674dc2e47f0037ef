#pragma once

// Rules for chains of casts.

#include <graft/ops/conversion.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// How many binary digits a number of the type can have.
constexpr int digits_of(ElementType type) {
  using enum ElementType;
  switch (type) {
    case boolean: return 1;
    case bf16: return 8;
    case f16: return 11;
    case f32: return 24;
    case f64: return 53;
    case u8:
    case u16:
    case u32:
    case u64: return bit_width(type);
    default: return bit_width(type) - 1;
  }
}

constexpr bool has_sign(ElementType type) {
  return type != ElementType::boolean && digits_of(type) < bit_width(type);
}

constexpr bool holds_every_value(ElementType wide, ElementType narrow) {
  if (!is_computable(wide) || !is_computable(narrow)) return false;
  if (is_floating(narrow))
    return wide == narrow || (is_floating(wide) && bit_width(wide) > bit_width(narrow));
  return digits_of(wide) >= digits_of(narrow) && (has_sign(wide) || !has_sign(narrow));
}

/// An integer that is too large wraps round, but the same number as a float need not.
constexpr bool may_skip_cast(ElementType from, ElementType middle, ElementType to) {
  const bool leaves_range =
      is_integral(from) && is_floating(middle) && is_integral(to) && !holds_every_value(to, from);
  return holds_every_value(middle, from) && is_computable(to) && !leaves_range;
}

}  // namespace detail

struct MergeCasts {
  static constexpr std::string_view description =
      "Skips a cast to a type that holds every value of its operand";
  static constexpr auto pattern = call<op::Cast>(bind<"middle">(call<op::Cast>(any<"x">)));

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Node x = get<"x">(match);
    const ElementType to = match.root()->to;
    const ElementType middle = get<"middle">(match)->to;
    if (!detail::may_skip_cast(x.element_type(), middle, to))
      return rewriter.decline("the way from ", x.element_type(), " through ", middle, " may change a value");
    return rewriter.replace(to == x.element_type() ? x : rewriter.call(*match.root(), x));
  }
};

struct CastLikeAsCast {
  static constexpr std::string_view description = "A CastLike to a known type becomes Cast";
  static constexpr auto is_known =
      predicate("a known type", [](Node like) { return is_computable(like.element_type()); });
  static constexpr auto pattern = call<op::CastLike>(any<"x">, any<>(is_known));
  static constexpr auto replacement =
      call<op::Cast>(any<"x">).with([](const auto& match) { return op::Cast{match.root().element_type()}; });
};

}  // namespace graft::passes
