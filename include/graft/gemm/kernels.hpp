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

/// Compiles the kernels of your own instruction sets, for `Options::kernels`. `Sets` is a TypeList, with the
/// more preferred sets later. Each set is a struct with all of these members:
///
/// - `static constexpr std::string_view name`: one word of at most 32 characters, for tables and profiles.
/// - `static bool is_available()`: whether this processor can run it. If not, the built-in kernels are used.
/// - `using Base`: a set in `gemm::isa` that every such processor has. It does the packing and the epilogues,
///   multiplies few rows by small weights, and runs a Session's other kernels.
/// - `using Kernels`: a TypeList of micro-kernels. An element type that has none gets the built-in ones.
///
/// A micro-kernel is a struct with these members:
///
/// - `using Element`: `float`, `Half`, `BFloat16`, or `std::uint8_t` for bytes of either sign. Sums are f32,
///   or for bytes 32-bit integers.
/// - `static constexpr Layout layout`: how the operands are packed.
/// - `static constexpr std::array tiles`: the tile sizes as Registers, the default first.
/// - `template <int Rows, int Vectors> static void multiply(const Block<Element>&)`: computes one tile. It is
///   compiled for each of `tiles`, and for each smaller size.
/// - `static Index lanes()`, only if `layout.lanes` is `at_run_time`: the columns in a vector on this
///   processor.
/// - `static void set_up()` and `release()`, both optional: each thread calls them before and after its share
///   of a product.
template <class Sets>
Kernels kernels_of() {
  return detail::compile_kernels<Sets, void>();
}

/// Compiles your own instruction sets together with a table that picks among their tiles. The tiles that the
/// table names for built-in sets are compiled too, so `kernels_of(table)` alone gives a Session those.
template <class Sets = TypeList<>, FixedString Source, mlgo::Mode Mode>
Kernels kernels_of(mlgo::CompiledTable<Source, Mode> table) {
  Kernels kernels = detail::compile_kernels<Sets, decltype(table)>();
  kernels.table = table.view();
  return kernels;
}

}  // namespace graft::gemm
