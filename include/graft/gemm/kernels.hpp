#pragma once

#include <graft/gemm/detail/catalogue.hpp>
#include <graft/mlgo/compile.hpp>
#include <optional>
#include <span>
#include <tuple>

namespace graft::gemm {
namespace detail {

template <class T>
struct KernelsFor {
  /// The more preferred later.
  std::span<const KernelSet<T>> own_sets{};
  /// Null if the table names no tile of a built-in set.
  const Catalogue<T>* catalogue = nullptr;
};

template <class T, class Source, class... Sets>
KernelsFor<T> kernels_for(graft::detail::Pack<Sets...>) {
  static constexpr std::array<KernelSet<T>, sizeof...(Sets)> own{kernel_set<Sets, T>()...};
  if constexpr (!std::is_void_v<Source>) {
    if constexpr (names_any_tile<T, Source>) return {own, &catalogue_of<T, Source>()};
  }
  return {own};
}

}  // namespace detail

/// Kernels that your program has compiled, for `Options::kernels`. By default there are none. `kernels_of`
/// makes some, and only graft looks inside.
struct Kernels {
  std::tuple<detail::KernelsFor<float>, detail::KernelsFor<Half>, detail::KernelsFor<BFloat16>,
             detail::KernelsFor<detail::Byte>>
      by_type{};
  std::optional<mlgo::TableView> table{};
};

namespace detail {

template <class Sets, class Source>
Kernels compile_kernels() {
  static_assert(is_type_list<Sets>, "graft: kernels_of takes a TypeList of instruction sets");
  const Apply<graft::detail::Pack, Sets> sets;
  for_each_type<Sets>([]<class Set> { static_assert(has_all_parts<Set, false>()); });
  return {{kernels_for<float, Source>(sets), kernels_for<Half, Source>(sets),
           kernels_for<BFloat16, Source>(sets), kernels_for<Byte, Source>(sets)}};
}

}  // namespace detail

/// The kernels of your own instruction sets. `Sets` is a TypeList, the more preferred later.
template <class Sets>
Kernels kernels_of() {
  return detail::compile_kernels<Sets, void>();
}

/// The same with a compiled table, which picks among them. The tiles that it names for built-in sets are
/// compiled too, as for an Engine that is made from it.
template <class Sets = TypeList<>, FixedString Source, mlgo::Mode Mode>
Kernels kernels_of(mlgo::CompiledTable<Source, Mode> table) {
  Kernels kernels = detail::compile_kernels<Sets, decltype(table)>();
  kernels.table = table.view();
  return kernels;
}

}  // namespace graft::gemm
