#pragma once

// The text of a kernel's built-in table: a measured one if it has that, or else plain rules.

#include <algorithm>
#include <graft/core/fixed_string.hpp>
#include <graft/gemm/block.hpp>
#include <graft/gemm/detail/set_parts.hpp>
#include <graft/mlgo/compile.hpp>
#include <string_view>

namespace graft::gemm::detail {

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

/// Writes a tile as "m0,n0".
constexpr char* write_tile(char* to, Tile tile) {
  for (Index size : {tile.rows, tile.columns}) {
    char* const start = to;
    for (; size > 0; size /= 10) *to++ = static_cast<char>('0' + size % 10);
    std::reverse(start, to);
    *to++ = ',';
  }
  return to - 1;
}

/// Without tiles, the table has no trees. Packing A converts it once, and not for each tile, so it pays
/// sooner if there is something to convert.
constexpr auto plain_table(std::string_view device, mlgo::DataType data_type, PlainTiles tiles,
                           bool converts_a) {
  char text[plain_trees.size() + 288]{};
  char* end = text;
  const auto add = [&](std::string_view words) { end = std::copy(words.begin(), words.end(), end); };
  add("<header>, gemm-version, [1,0,0], ip-type, cpu, </header>, <heuristics-table>\n");
  std::string_view rest = tiles.usual.rows == 0 ? "</heuristics-table>" : plain_trees;
  for (std::size_t mark = rest.find('$'); mark != std::string_view::npos; mark = rest.find('$')) {
    add(rest.substr(0, mark));
    switch (rest[mark + 1]) {
      case 'D': add(device); break;
      case 'T': add(to_string(data_type)); break;
      case 'U': end = write_tile(end, tiles.usual); break;
      case 'O': end = write_tile(end, tiles.for_one_row); break;
      default: add(converts_a ? "16.0" : "1024.0");
    }
    rest.remove_prefix(mark + 2);
  }
  add(rest);
  std::fill(end, std::end(text) - 1, ' ');
  return FixedString(text);
}

/// The first of a kernel's tiles, and one of a single row if it has that. Where their sizes depend on the
/// processor they may name no tile, and the first is taken.
template <class Kernel>
constexpr PlainTiles plain_tiles_of_blocks() {
  const Index lanes = std::max<Index>(Kernel::layout.lanes, 4);
  const auto sized = [&](Registers tile) {
    return Tile{tile.rows * (Kernel::layout.stacks_rows ? lanes : 1), tile.vectors * lanes};
  };
  PlainTiles tiles{sized(Kernel::tiles[0]), sized(Kernel::tiles[0])};
  for (const Registers tile : Kernel::tiles) {
    if (sized(tile).rows == 1) tiles.for_one_row = sized(tile);
  }
  return tiles;
}

template <class Set, class T>
inline constexpr FixedString builtin_text = [] {
  using Kernel = KernelOf<Set, T>;
  constexpr mlgo::DataType type = Element<T>::data_type;
  static_assert(std::string_view(Set::name).size() <= 32,
                "graft: an instruction set's name has at most 32 characters");
  if constexpr (requires { Kernel::table[0]; }) {  // NOLINT(bugprone-branch-clone): discarded ones look alike
    return FixedString(Kernel::table);
  } else if constexpr (VectorOperations<Kernel>) {
    return plain_table(Set::name, type, Kernel::plain_tiles, Kernel::format.converted_a_size != 0);
  } else if constexpr (!std::is_void_v<Kernel>) {
    return plain_table(Set::name, type, plain_tiles_of_blocks<Kernel>(), Quantized<T>);
  } else {
    return plain_table(Set::name, type, {}, false);
  }
}();

template <class Set, class T>
struct BuiltinSource {
  static constexpr mlgo::TableView view() { return mlgo::compile<builtin_text<Set, T>>; }
};

}  // namespace graft::gemm::detail
