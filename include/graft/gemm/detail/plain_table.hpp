#pragma once

// The table of an instruction set that could not be measured.

#include <algorithm>
#include <graft/core/fixed_string.hpp>
#include <graft/gemm/instruction_set.hpp>
#include <graft/mlgo/vocabulary.hpp>
#include <string_view>

namespace graft::gemm::detail {

/// Each is "m0,n0".
struct PlainTiles {
  std::string_view usual{};
  std::string_view for_one_row{};
};

/// $D is the device, $T the data type, $U and $O the tiles, and $N the most columns for which A stays in
/// place.
inline constexpr std::string_view plain_trees = R"(0, $D, 1, $T, best-performance, static, gemm-type, [m,n]
1, $D, 1, $T, best-performance, static, gemm-config-native, [m]
2, $D, 1, $T, best-performance, static, gemm-config-reshaped-only-rhs, [m]
3, $D, 1, $T, best-performance, static, gemm-config-reshaped, [m]
</heuristics-table>
<heuristic, 0>
b, 0, var, m, <=, num, 4.0, 1, 2
l, 1, gemm-type, native
b, 2, var, n, <=, num, $N, 3, 4
l, 3, gemm-type, reshaped-only-rhs
l, 4, gemm-type, reshaped
</heuristic>
<heuristic, 1>
b, 0, var, m, <=, num, 1.0, 1, 2
l, 1, gemm-config-native, [$O,1]
l, 2, gemm-config-native, [$U,1]
</heuristic>
<heuristic, 2>
b, 0, var, m, <=, num, 1.0, 1, 2
l, 1, gemm-config-reshaped-only-rhs, [$O,1,1,0,0,0]
l, 2, gemm-config-reshaped-only-rhs, [$U,1,1,0,0,0]
</heuristic>
<heuristic, 3>
l, 0, gemm-config-reshaped, [$U,1,1,1,0,0,0,0]
</heuristic>)";

/// Without tiles, the table has no trees.
constexpr auto plain_table(InstructionSet set, mlgo::DataType data_type, PlainTiles tiles) {
  char text[plain_trees.size() + 160]{};
  char* end = text;
  const auto add = [&](std::string_view words) { end = std::copy(words.begin(), words.end(), end); };
  add("<header>, gemm-version, [1,0,0], ip-type, cpu, </header>, <heuristics-table>\n");
  std::string_view rest = tiles.usual.empty() ? "</heuristics-table>" : plain_trees;
  for (std::size_t mark = rest.find('$'); mark != std::string_view::npos; mark = rest.find('$')) {
    add(rest.substr(0, mark));
    switch (rest[mark + 1]) {
      case 'D': add(to_string(set)); break;
      case 'T': add(to_string(data_type)); break;
      case 'U': add(tiles.usual); break;
      case 'O': add(tiles.for_one_row); break;
      // Packing A converts it once, not for each tile, so it pays sooner for the other types.
      default: add(data_type == mlgo::DataType::f32 ? "1024.0" : "16.0");
    }
    rest.remove_prefix(mark + 2);
  }
  add(rest);
  std::fill(end, std::end(text) - 1, ' ');
  return FixedString(text);
}

}  // namespace graft::gemm::detail
