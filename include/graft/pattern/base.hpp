#pragma once

#include <type_traits>

namespace graft {

namespace detail::patterns {
template <class Inner, class Test>
struct WherePattern;
}

namespace pattern {

/// The base of every pattern expression.
template <class Self>
struct Expression {
  /// Matches this pattern only where `test` holds. The test is a Predicate, or any function that takes the
  /// matched node as a typed handle, and optionally the Match so far. It runs once this part has matched, and
  /// operands are matched from left to right. If it fails, the other ways of matching are tried.
  ///
  ///     call<op::Conv>(x, w).where([](Call<op::Conv> conv) { return conv->group == 1; })
  template <class Test>
  [[nodiscard]] constexpr auto where(Test test) const {
    return detail::patterns::WherePattern<Self, Test>{{}, static_cast<const Self&>(*this), test};
  }
};

/// What the words and operators of the pattern language give.
template <class T>
concept Pattern = std::is_base_of_v<Expression<T>, T>;

}  // namespace pattern
}  // namespace graft
