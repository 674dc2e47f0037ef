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
  /// A field is not what is expected there.
  syntax,
  /// The table has more than 100 trees.
  too_many_trees,
  /// Two trees have the same id.
  duplicate_tree_id,
  /// Two trees have the same device, data type and tree type.
  duplicate_key,
  /// There are nodes for a tree that the list of trees lacks.
  undeclared_tree,
  /// A listed tree has no section of nodes.
  missing_tree,
  /// A branch tests something that is not a Feature.
  unknown_feature,
  /// A leaf's type is not that of its tree.
  leaf_type_mismatch,
  /// Two nodes of a tree have the same id.
  duplicate_node_id,
  /// A tree has more than 100000 nodes.
  too_many_nodes,
  /// A tree has no nodes.
  empty_tree,
  /// A tree has no node 0.
  missing_root,
  /// A branch leads to an id that no node has.
  missing_node,
  /// A node is reached twice.
  not_a_tree,
  /// A node is never reached.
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
