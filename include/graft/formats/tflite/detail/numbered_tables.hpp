#pragma once

// Metadata that speaks of operators by their numbers. Each function gives the table with the new numbers, or
// nothing if it is damaged.

#include <graft/formats/tflite/detail/lineage.hpp>
#include <map>
#include <set>

namespace graft::tflite::detail {

/// ONE_op_table lists, for each operator, the entries of ONE_source_table that it came from. It is 32-bit
/// words: a count of operators, and for each its number, a count and that many entries.
inline std::optional<std::string> renumbered_op_table(std::string_view bytes, const Lineage& lineage) {
  if (bytes.empty() || bytes.size() % 4 != 0) return std::nullopt;
  const std::size_t size = bytes.size() / 4;
  const auto word = [&](std::size_t at) {
    return static_cast<std::size_t>(load(Kind::uint32, &bytes[4 * at]));
  };
  std::map<std::size_t, std::vector<std::size_t>> sources;
  for (std::size_t at = 1; at < size; at += 2 + word(at + 1)) {
    if (size - at < 2 || size - at - 2 < word(at + 1)) return std::nullopt;
    for (std::size_t i = 0; i < word(at + 1); ++i) sources[word(at)].push_back(word(at + 2 + i));
  }
  std::vector<std::size_t> words{0};
  for (std::size_t number = 0; number < lineage.origins.size(); ++number) {
    std::set<std::size_t> merged;
    for (const std::size_t origin : lineage.origins[number])
      merged.insert(sources[origin].begin(), sources[origin].end());
    if (merged.empty()) continue;
    ++words.front();
    words.insert(words.end(), {number, merged.size()});
    words.insert(words.end(), merged.begin(), merged.end());
  }
  std::string table;
  for (const std::size_t each : words) append(Kind::uint32, static_cast<Bits>(each), table);
  return table;
}

/// Numbers of 32 bits in groups of seven, the lowest first. Nothing if one is cut short or too long.
inline std::optional<std::vector<std::size_t>> read_varints(std::string_view bytes) {
  std::vector<std::size_t> numbers;
  unsigned shift = 0;
  for (const char byte : bytes) {
    if (shift == 0) numbers.push_back(0);
    numbers.back() |= (static_cast<std::size_t>(byte) & 0x7f) << shift;
    shift = (byte & 0x80) != 0 ? shift + 7 : 0;
    if (shift > 32) return std::nullopt;
  }
  return shift == 0 ? std::optional(std::move(numbers)) : std::nullopt;
}

inline void append_varint(std::size_t number, std::string& out) {
  for (; number > 0x7f; number >>= 7) out += static_cast<char>(number | 0x80);
  out += static_cast<char>(number);
}

/// Pairs of operators, the second of which must run after the first.
using ControlEdges = std::set<std::pair<std::size_t, std::size_t>>;

/// What had to follow an operator that is gone follows what that had to follow.
inline ControlEdges renumbered(const ControlEdges& edges, const Lineage& lineage) {
  std::map<std::size_t, std::set<std::size_t>> awaited_by_gone;
  ControlEdges result;
  for (const auto& [from, to] : edges) {
    if (std::max(from, to) >= lineage.places.size()) continue;
    const auto source = lineage.places[from];
    const auto target = lineage.places[to];
    for (const std::size_t first : source ? std::set{*source} : awaited_by_gone[from]) {
      if (!target) awaited_by_gone[to].insert(first);
      if (target && first < *target) result.emplace(first, *target);
    }
  }
  return result;
}

/// model_control_dependencies is varints: version 1, a count of subgraphs, and for each a count of edges and
/// their ends. Those are doubled, to leave room for a sign.
inline std::optional<std::string> renumbered_dependencies(std::string_view bytes, std::size_t subgraph,
                                                          const Lineage& lineage) {
  const std::vector<std::size_t> numbers = read_varints(bytes).value_or(std::vector<std::size_t>());
  if (numbers.size() < 2 || numbers[0] != 1) return std::nullopt;
  std::string table;
  append_varint(numbers[0], table);
  append_varint(numbers[1], table);
  std::size_t at = 2;
  for (std::size_t number = 0; number < numbers[1]; ++number) {
    if (at == numbers.size() || (numbers.size() - at - 1) / 2 < numbers[at]) return std::nullopt;
    ControlEdges edges;
    for (std::size_t left = numbers[at++]; left > 0; --left, at += 2)
      edges.emplace(numbers[at] / 2, numbers[at + 1] / 2);
    if (number == subgraph) edges = renumbered(edges, lineage);
    append_varint(edges.size(), table);
    for (const auto& [from, to] : edges) {
      append_varint(2 * from, table);
      append_varint(2 * to, table);
    }
  }
  return at == numbers.size() ? std::optional(std::move(table)) : std::nullopt;
}

}  // namespace graft::tflite::detail
