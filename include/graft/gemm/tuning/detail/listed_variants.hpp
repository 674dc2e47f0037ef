#pragma once

#include <algorithm>
#include <graft/core/fixed_string.hpp>
#include <graft/gemm/tuning/detail/cpu_variants.hpp>
#include <graft/mlgo/compile.hpp>
#include <string_view>

namespace graft::gemm::tuning::detail {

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
  end = gemm::detail::write_tile(end, {rows, columns});
  add(",1], </heuristic>");
  return FixedString(text);
}

/// Not so for another architecture's variant, or for a set that adds nothing for T.
template <class T, class Listed>
inline constexpr bool can_compile =
    gemm::detail::serves_type<gemm::detail::SetAt<Listed::instruction_set>, T>;

template <class T, class Listed>
void add_variant(CpuVariants<T>& variants, const Options& options) {
  constexpr InstructionSet set = Listed::instruction_set;
  if constexpr (can_compile<T, Listed>) {
    static_assert(gemm::detail::VectorOperations<gemm::detail::KernelOf<gemm::detail::SetAt<set>, T>>,
                  "graft: this instruction set lists its own tiles; call cpu_candidates without a list");
    constexpr auto text = table_naming(set, data_type_of<T>, Listed::tile.rows, Listed::tile.columns);
    const mlgo::Answer& leaf = variants.leaves.emplace_back(leaf_of(Listed::family, Listed::tile));
    Options forced = forcing(leaf, to_string(set), data_type_of<T>, options);
    forced.instruction_set = set;
    variants.engines.push_back(std::make_shared<const Engine<T>>(mlgo::compile<text>, std::move(forced)));
  }
}

}  // namespace graft::gemm::tuning::detail
