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
  /// This pattern, only where `test` holds. It is a Predicate, or any function of the matched node, which it
  /// gets as a typed handle. It may also take the match so far. A failed test makes the search go on.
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
