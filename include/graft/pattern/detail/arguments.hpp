#pragma once

// Handing captures to a function as its arguments.

#include <graft/pattern/match.hpp>
#include <utility>

namespace graft::detail::patterns {

template <class... Captures, std::size_t... Place>
auto first_of_each_name(Pack<Captures...>, std::index_sequence<Place...>)
    -> JoinPacks<std::conditional_t<CaptureTable<Pack<Captures...>>::index_of(Captures::name) == Place,
                                    Pack<Captures>, Pack<>>...>;

/// Each name once, in the order that the pattern first has them.
template <class P>
using DistinctCaptures = decltype(first_of_each_name(
    typename P::Captures{}, std::make_index_sequence<CaptureTable<typename P::Captures>::size>()));

/// What a function gives that cannot be called as it must be. It keeps one mistake to one error.
struct Uncallable {};

/// `function(captures...)`, or `function(root, captures...)` if it takes one more.
template <FixedString... Names, class... Handles>
auto with_captures(Pack<Capture<Names, Handles>...> /*chosen*/, const auto& match, const auto& function) {
  if constexpr (requires { function(match.template get<Names>()...); }) {
    return function(match.template get<Names>()...);
  } else if constexpr (requires { function(match.root(), match.template get<Names>()...); }) {
    return function(match.root(), match.template get<Names>()...);
  } else {
    return Uncallable();
  }
}

template <class Function, FixedString... Names, class Match>
auto result_of(const OfCaptures<Function, Names...>& part, const Match& match) {
  const auto result = [&] {
    if constexpr (sizeof...(Names) == 0 && std::is_invocable_v<const Function&, const Match&>) {
      return part.function(match);
    } else {
      return with_captures(pattern::names<Names...>, match, part.function);
    }
  };
  if constexpr (std::is_void_v<decltype(result())>) {
    return Uncallable();
  } else {
    return result();
  }
}

}  // namespace graft::detail::patterns
