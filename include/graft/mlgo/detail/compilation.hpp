#pragma once

// A table parsed in a constant expression, and its mistake as a compiler's message.

#include <array>
#include <cstddef>
#include <graft/core/fixed_string.hpp>
#include <graft/mlgo/detail/parser.hpp>
#include <graft/mlgo/table.hpp>
#include <utility>

namespace graft::mlgo::detail {

/// A parse without the heap, which a constant may not keep. It has room to spare.
template <std::size_t MaxNodes>
struct FlatTable {
  Header header;
  Diagnosis diagnosis;
  std::array<Tree, max_trees> rows{};
  /// Where each tree's nodes start, and the last one's end.
  std::array<std::size_t, max_trees + 1> starts{};
  std::array<Node, MaxNodes> nodes{};
  std::size_t tree_count = 0;
};

template <std::size_t TextSize>
constexpr auto parse_flat(std::string_view text, Mode mode) {
  constexpr std::size_t shortest_node = sizeof("l,0gemm-type,native") - 1;
  ParsedTable parsed;
  Parser(text, mode, parsed).read_file();
  FlatTable<TextSize / shortest_node> flat{parsed.header, parsed.diagnosis};
  // MinGW's g++ 12 takes an array that was initialised as a whole for no constant.
  flat.rows.fill({});
  flat.nodes.fill({});
  if (parsed.diagnosis.failed()) return flat;
  std::size_t node_count = 0;
  for (const ParsedTree& tree : parsed.trees) {
    for (const Node& node : tree.nodes) flat.nodes[node_count++] = node;
    flat.rows[flat.tree_count++] = tree.row;
    flat.starts[flat.tree_count] = node_count;
  }
  return flat;
}

/// Clang cuts long strings short in its messages, so a cause is shown in pieces of this size.
inline constexpr std::size_t piece_size = 32;

template <std::size_t Size>
constexpr FixedString<Size + 1> fixed_string(std::string_view text) {
  char characters[Size + 1]{};
  for (std::size_t i = 0; i < Size; ++i) characters[i] = text[i];
  return characters;
}

template <int Line>
struct AtLine {};
template <int Column>
struct AtColumn {};

template <class Line, class Column, FixedString... Cause>
struct BadTable {
  static_assert(sizeof...(Cause) == 0,
                "invalid MLGO table: BadTable's arguments show the place and the cause");
  /// Naming this makes the compiler check the assertion.
  static constexpr bool reported = true;
};

template <FixedString Source, Mode ReadMode>
struct Compilation {
  static constexpr auto flat = parse_flat<Source.view().size()>(Source.view(), ReadMode);

  static constexpr auto nodes = [] {
    std::array<Node, flat.starts[flat.tree_count]> result{};
    for (std::size_t i = 0; i < result.size(); ++i) result[i] = flat.nodes[i];
    return result;
  }();

  static constexpr auto trees = [] {
    std::array<Tree, flat.tree_count> result{};
    for (std::size_t i = 0; i < result.size(); ++i) {
      result[i] = flat.rows[i];
      result[i].nodes = {nodes.data() + flat.starts[i], flat.starts[i + 1] - flat.starts[i]};
    }
    return result;
  }();

  static constexpr TableView view{flat.header, trees};

  static constexpr std::string_view piece(std::size_t index) {
    return flat.diagnosis.cause().substr(index * piece_size, piece_size);
  }

  template <std::size_t... Piece>
  static auto verdict(std::index_sequence<Piece...>)
      -> BadTable<AtLine<static_cast<int>(flat.diagnosis.position().line)>,
                  AtColumn<static_cast<int>(flat.diagnosis.position().column)>,
                  fixed_string<piece(Piece).size()>(piece(Piece))...>;

  static constexpr std::size_t pieces = (flat.diagnosis.cause().size() + piece_size - 1) / piece_size;
  using Verdict = decltype(verdict(std::make_index_sequence<pieces>()));
};

}  // namespace graft::mlgo::detail
