#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/core/detail/hash.hpp>
#include <graft/mlgo/detail/diagnosis.hpp>
#include <graft/mlgo/tree.hpp>
#include <utility>
#include <vector>

namespace graft::mlgo::detail {

/// A node as the file has it: its children are ids, not indices.
struct WrittenNode {
  Node node;
  Position position;
  bool reached = false;
};

/// Checks that a body's nodes form one tree, and puts them in breadth-first order.
class TreeLinker {
 public:
  constexpr TreeLinker(std::uint32_t tree_id, std::vector<WrittenNode>& written, Diagnosis& diagnosis)
      : tree_id_(tree_id), written_(written), slots_(2 * written.size() + 1, 0), diagnosis_(diagnosis) {}

  /// `body` is where the body starts.
  constexpr std::vector<Node> link(Position body) {
    index_ids();
    if (written_.empty()) report(Fault::empty_tree, body, " has no nodes");
    if (slot_of(0) == 0) report(Fault::missing_root, body, " has no node 0, its root");
    if (diagnosis_.failed()) return {};

    linked_.reserve(written_.size());
    reach(0, body);
    for (std::size_t i = 0; i < linked_.size() && !diagnosis_.failed(); ++i) {
      Node& node = linked_[i];  // stays valid, since all the room is reserved
      if (node.is_leaf) continue;
      const Position position = written_[slot_of(node.id) - 1].position;
      node.if_true = reach(node.if_true, position);
      node.if_false = reach(node.if_false, position);
    }
    for (const WrittenNode& entry : written_) {
      if (!entry.reached)
        report(Fault::unreachable_node, entry.position, " never reaches node ", entry.node.id);
    }
    return std::move(linked_);
  }

 private:
  template <class... Parts>
  constexpr void report(Fault fault, Position position, const Parts&... cause) {
    diagnosis_.report(fault, position, "tree ", tree_id_, cause...);
  }

  /// A slot of a hash table: one more than the node's place in `written_`, or zero.
  constexpr std::size_t& slot_of(std::uint32_t id) {
    for (std::size_t probe = graft::detail::mix(0, id);; ++probe) {
      std::size_t& slot = slots_[probe % slots_.size()];
      if (slot == 0 || written_[slot - 1].node.id == id) return slot;
    }
  }

  constexpr void index_ids() {
    std::size_t count = 0;
    for (const WrittenNode& entry : written_) {
      std::size_t& slot = slot_of(entry.node.id);
      if (slot != 0) report(Fault::duplicate_node_id, entry.position, " already has a node ", entry.node.id);
      slot = ++count;
    }
  }

  /// Queues the node, and returns its index.
  constexpr std::uint32_t reach(std::uint32_t id, Position parent) {
    if (const std::size_t slot = slot_of(id); slot == 0) {
      report(Fault::missing_node, parent, " has no node ", id);
    } else if (WrittenNode& entry = written_[slot - 1]; entry.reached) {
      report(Fault::not_a_tree, parent, " reaches node ", id, " twice");
    } else {
      entry.reached = true;
      linked_.push_back(entry.node);
    }
    return static_cast<std::uint32_t>(linked_.size() - 1);
  }

  std::uint32_t tree_id_;
  std::vector<WrittenNode>& written_;
  std::vector<std::size_t> slots_;
  std::vector<Node> linked_;
  Diagnosis& diagnosis_;
};

}  // namespace graft::mlgo::detail
