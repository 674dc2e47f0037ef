#pragma once

// A caller's own list of CPU kernels, compiled to be measured.

#include <algorithm>
#include <graft/core/fixed_string.hpp>
#include <graft/core/type_list.hpp>
#include <graft/gemm/tuning/cpu.hpp>
#include <graft/mlgo/compile.hpp>
#include <optional>
#include <string_view>

namespace graft::gemm::tuning {

/// One kernel, as a type: `Variant<InstructionSet::avx2, Family::native, 4, 24>`. The tile follows the rules
/// for a compiled table's.
template <InstructionSet Set, Family InFamily, Index Rows, Index Columns>
struct Variant {
  static_assert(Rows > 0 && Columns > 0, "a tile needs rows and columns");
  static constexpr InstructionSet instruction_set = Set;
  static constexpr Family family = InFamily;
  static constexpr Tile tile{Rows, Columns};
};

/// The list of one tile in all three families.
template <InstructionSet Set, Index Rows, Index Columns>
using EachFamily = TypeList<Variant<Set, Family::native, Rows, Columns>,
                            Variant<Set, Family::reshaped_only_rhs, Rows, Columns>,
                            Variant<Set, Family::reshaped, Rows, Columns>>;

namespace detail {

/// The text of a table that names one tile, so that an engine made from it compiles just that one.
constexpr auto table_naming(InstructionSet set, mlgo::DataType data_type, Index rows, Index columns) {
  char text[256]{};
  std::fill(std::begin(text), std::end(text) - 1, ' ');
  char* end = text;
  const auto add = [&](auto... words) {
    for (const std::string_view word : {std::string_view(words)...})
      end = std::copy(word.begin(), word.end(), end);
  };
  add("<header>, gemm-version, [1,0,0], ip-type, cpu, </header>, <heuristics-table>, 0, ", to_string(set),
      ", 1, ", to_string(data_type),
      ", best-performance, static, gemm-config-native, [], </heuristics-table>,",
      "<heuristic, 0>, l, 0, gemm-config-native, [");
  for (Index size : {rows, columns}) {
    char* const start = end;
    for (; size > 0; size /= 10) *end++ = static_cast<char>('0' + size % 10);
    std::reverse(start, end);
    add(",");
  }
  add("1], </heuristic>");
  return FixedString(text);
}

/// Not so for another architecture's variant, or for a set that adds nothing for T.
template <class T, class Listed>
inline constexpr bool can_compile = gemm::detail::Traits<Listed::instruction_set, T>::lanes > 0;

template <class T, class Listed>
void add_variant(CpuVariants<T>& variants, const Options& options) {
  constexpr InstructionSet set = Listed::instruction_set;
  if constexpr (can_compile<T, Listed>) {
    constexpr auto text = table_naming(set, data_type_of<T>, Listed::tile.rows, Listed::tile.columns);
    const mlgo::Answer& leaf = variants.leaves.emplace_back(leaf_of(Listed::family, Listed::tile));
    variants.engines.push_back(
        std::make_shared<const Engine<T>>(mlgo::compile<text>, forcing(leaf, set, data_type_of<T>, options)));
  }
}

}  // namespace detail

/// Those of `Variants`, a TypeList, that are for one instruction set: the one in `options`, or else the best
/// that the list has and the processor supports. A table trained on them is for compiling in.
template <class T, class Variants>
Candidates cpu_candidates(const Options& options = {}) {
  std::optional<InstructionSet> set = options.instruction_set;
  for_each_type<Variants>([&]<class Listed> {
    if (!options.instruction_set && detail::can_compile<T, Listed> && is_supported(Listed::instruction_set) &&
        set < Listed::instruction_set)
      set = Listed::instruction_set;
  });
  if (set && !is_supported(*set)) detail::fail("this processor cannot run ", *set, " kernels");
  detail::CpuVariants<T> variants;
  for_each_type<Variants>([&]<class Listed> {
    if (Listed::instruction_set == set) detail::add_variant<T, Listed>(variants, options);
  });
  if (variants.leaves.empty())
    detail::fail("the list has no variant for ", set ? to_string(*set) : "this processor");
  return variants.candidates(options.threads);
}

}  // namespace graft::gemm::tuning
