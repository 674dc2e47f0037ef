#pragma once

// The parts of a type that describes an instruction set. The comment of `kernels_of` has their meanings.

#include <concepts>
#include <graft/core/type_list.hpp>
#include <graft/gemm/detail/traits.hpp>
#include <string_view>
#include <type_traits>

namespace graft::gemm::detail {

template <class T>
inline constexpr bool is_type_list = false;
template <class... Members>
inline constexpr bool is_type_list<boost::hana::basic_tuple<Members...>> = true;

template <class Set, bool IsBuiltIn>
constexpr bool has_all_parts() {
  static_assert(
      requires { std::string_view(Set::name); },
      "graft: an instruction set needs a `static constexpr std::string_view name`");
  static_assert(
      requires { bool{Set::is_available()}; },
      "graft: an instruction set needs a `static bool is_available()`");
  static_assert(
      requires { typename Set::Base; },
      "graft: an instruction set needs a `using Base`, such as gemm::isa::Portable");
  static_assert(
      requires { requires is_type_list<typename Set::Kernels>; },
      "graft: an instruction set needs a `using Kernels = TypeList<...>`");
  static_assert(
      !IsBuiltIn || requires {
        Set::compiles_here;
        typename Set::Floats;
        typename Set::Integers;
        typename Set::Dots;
      }, "graft: a built-in instruction set also needs `compiles_here`, `Floats`, `Integers` and `Dots`");
  return true;
}

/// The kernels of a set for another architecture are only declared.
template <class Set>
inline constexpr bool compiles_here = true;
template <class Set>
  requires requires { Set::compiles_here; }
inline constexpr bool compiles_here<Set> = Set::compiles_here;

/// The nearest set, from this one down, that has vector operations.
template <class Set>
struct WithVectors : WithVectors<typename Set::Base> {};
template <class Set>
  requires requires { typename Set::Floats; }
struct WithVectors<Set> {
  using Floats = typename Set::Floats;
  using Integers = typename Set::Integers;
};

template <class T, class... Kernels>
struct FirstFor {
  using Type = void;
};
template <class T, class First, class... Rest>
struct FirstFor<T, First, Rest...> {
  static_assert(
      requires { typename First::Element; }, "graft: a kernel needs a `using Element`, such as float");
  static_assert(
      !std::is_same_v<typename First::Element, std::int8_t>,
      "graft: a kernel for bytes has std::uint8_t as its Element; its layout may say `.signed_a = true`");
  using Type = std::conditional_t<std::is_same_v<typename First::Element, T>, First,
                                  typename FirstFor<T, Rest...>::Type>;
};

template <class T>
struct KernelFinder {
  template <class... Kernels>
  using Among = FirstFor<T, Kernels...>;
};

/// The set's kernel for T. It is void if its base serves that type, or the set is another architecture's.
template <class Set, class T>
using KernelOf =
    typename Apply<KernelFinder<KernelType<T>>::template Among,
                   std::conditional_t<compiles_here<Set>, typename Set::Kernels, TypeList<>>>::Type;

template <class Set, class T>
inline constexpr bool serves_type = !std::is_void_v<KernelOf<Set, T>>;

}  // namespace graft::gemm::detail
