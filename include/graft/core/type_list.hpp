#pragma once

// Hana has template parameters named I, which <complex.h> defines.
#pragma push_macro("I")
#undef I
#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/type.hpp>
#include <boost/hana/unpack.hpp>
#pragma pop_macro("I")

#include <type_traits>

namespace graft {

/// A Boost.Hana sequence of types. Op sets, rewrites and pipelines are made of these, and Hana's algorithms
/// work on them: `decltype(hana::filter(List{}, predicate))` is again a list.
template <class... Types>
using TypeList = boost::hana::basic_tuple<boost::hana::type<Types>...>;

namespace detail {

template <template <class...> class Template>
struct Applier {
  template <class... Types>
  std::type_identity<Template<typename Types::type...>> operator()(const Types&...) const {
    return {};
  }
};

// A fold over this joins lists without instantiating a tuple for each partial result.
template <class... Types>
struct Pack {
  using List = TypeList<Types...>;

  template <class... More>
  Pack<Types..., More...> operator+(Pack<More...>) const;
};

template <class... Types>
struct Members {
  template <class T>
  static constexpr bool has = (std::is_same_v<T, Types> || ...);

  template <class... Unwanted>
  using Except = decltype((
      Pack<>{} + ... + std::conditional_t<Members<Unwanted...>::template has<Types>, Pack<>, Pack<Types>>{}));
};

}  // namespace detail

/// `Template<A, B>` from a list of A and B: `Apply<GraphRewrite, Rules>`.
template <template <class...> class Template, class List>
using Apply = typename decltype(boost::hana::unpack(std::declval<List>(), detail::Applier<Template>{}))::type;

/// The lists, one after another.
template <class... Lists>
using Join = typename decltype((detail::Pack<>{} + ... + Apply<detail::Pack, Lists>{}))::List;

/// The list without the given types.
template <class List, class... Unwanted>
using Without = typename Apply<detail::Members, List>::template Except<Unwanted...>::List;

/// Whether T is in the list.
template <class List, class T>
inline constexpr bool list_contains = Apply<detail::Members, List>::template has<T>;

/// Calls `visit.template operator()<T>()` for each type in order: `for_each_type<List>([]<class T> {...})`.
template <class List, class Visit>
constexpr void for_each_type(Visit&& visit) {
  [&]<class... Types>(detail::Pack<Types...>) {
    // Clang's folds take at most 256 terms.
    [[maybe_unused]] const bool in_order[] {
      true,
      (static_cast<void>(visit.template operator()<Types>()), true)...
    };
  }(Apply<detail::Pack, List>{});
}

}  // namespace graft
