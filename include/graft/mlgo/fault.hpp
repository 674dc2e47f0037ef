#pragma once

#include <cstdint>
#include <graft/core/error.hpp>
#include <graft/mlgo/token_stream.hpp>
#include <graft/mlgo/vocabulary.hpp>
#include <string>
#include <string_view>

namespace graft::mlgo {

/// The rule that a refused table breaks. The list may grow.
enum class Fault : std::uint8_t {
  syntax,
  too_many_trees,
  duplicate_tree_id,
  duplicate_key,
  undeclared_tree,
  missing_tree,
  unknown_feature,
  leaf_type_mismatch,
  duplicate_node_id,
  too_many_nodes,
  empty_tree,
  missing_root,
  missing_node,
  not_a_tree,
  unreachable_node,
};

template <>
inline constexpr detail::Words<15> detail::spellings<Fault>{
    "syntax",       "too-many-trees",  "duplicate-tree-id",  "duplicate-key",     "undeclared-tree",
    "missing-tree", "unknown-feature", "leaf-type-mismatch", "duplicate-node-id", "too-many-nodes",
    "empty-tree",   "missing-root",    "missing-node",       "not-a-tree",        "unreachable-node"};

/// A refused table: "tuned.mlgo:9:12: tree 0 has no node 7".
class ParseError : public Error {
 public:
  /// `source` names the text, and may be empty.
  ParseError(std::string_view source, Fault fault, Position position, std::string_view cause)
      : Error(source.empty() ? graft::detail::cat("line ", position.line, ", column ", position.column)
                             : graft::detail::cat(source, ":", position.line, ":", position.column),
              std::string(cause)),
        fault_(fault),
        position_(position) {}

  Fault fault() const { return fault_; }
  Position position() const { return position_; }

 private:
  Fault fault_;
  Position position_;
};

}  // namespace graft::mlgo
