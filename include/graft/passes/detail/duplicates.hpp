#pragma once

#include <bit>
#include <graft/ir/detail/edits.hpp>
#include <graft/ir/detail/pins.hpp>
#include <graft/ir/detail/value_text.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <vector>

namespace graft::passes::detail {

/// Most of a mapped file is never touched, since a large weight is first told from others by its ends.
enum class Hashed : std::uint8_t { ends, whole };

inline std::uint64_t hash_bytes(std::uint64_t hash, std::span<const std::byte> bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof hash) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
    hash = mix(hash, word);
  }
  return hash;
}

inline std::uint64_t hash_constant(Constant constant, Hashed hashed) {
  constexpr std::size_t end_size = 512;
  const std::span bytes = constant->bytes();
  std::uint64_t hash = mix(static_cast<std::uint64_t>(constant->element_type()), bytes.size());
  for (const std::int64_t size : constant->extents()) hash = mix(hash, static_cast<std::uint64_t>(size));
  if (const Quantization& quantization = constant.type().quantization()) {
    hash = hash_bytes(hash, std::as_bytes(std::span(quantization.scales)));
    hash = hash_bytes(hash, std::as_bytes(std::span(quantization.zero_points)));
  }
  if (hashed == Hashed::whole || bytes.size() <= 8 * end_size) return hash_bytes(hash, bytes);
  return hash_bytes(hash_bytes(hash, bytes.first(end_size)), bytes.last(end_size));
}

inline bool commutes(const NodeData& call) {
  return call.edge_count == 2 && has(call.op->traits, Traits::commutative);
}

inline std::uint64_t hash_computation(NodeData& node, Hashed hashed) {
  const Node handle = Access::handle(&node);
  if (node.kind == NodeKind::constant) return hash_constant(handle.as<Constant>(), hashed);
  auto hash = static_cast<std::uint64_t>(node.op_id);
  if (commutes(node)) {
    hash += mix(0, handle.input(0).hash()) + mix(0, handle.input(1).hash());
  } else {
    for (const Node input : handle.inputs()) hash = mix(hash, input.hash());
  }
  for (const Attribute& attribute : handle.attributes())
    hash = mix(hash, hash_text(attribute_value_text(attribute.value)));
  return hash;
}

inline bool same_computation(Node a, Node b) {
  if (a.op().id != b.op().id) return false;
  if (a.is<Constant>()) return a.type() == b.type() && *a.as<Constant>() == *b.as<Constant>();
  const Operands x = a.inputs();
  const Operands y = b.inputs();
  const bool swapped = commutes(Access::live(a)) && y.size() == 2 && x[0] == y[1] && x[1] == y[0];
  return a.is_interpreted() == b.is_interpreted() &&
         (swapped || std::equal(x.begin(), x.end(), y.begin(), y.end())) && a.attributes() == b.attributes();
}

inline bool may_have_twin(const NodeData& node) {
  if (is_pinned(node)) return false;
  if (node.kind == NodeKind::constant) return node.use_count != 0;
  if (node.kind != NodeKind::call || node.use_count == 0 || has(node.op->traits, Traits::unrepeatable))
    return false;
  // A twin would use the same operands, so one unshared operand rules it out. That spares most of the
  // hashing.
  const auto inputs = node.inputs();
  return std::none_of(inputs.begin(), inputs.end(),
                      [](const Edge& edge) { return edge.value != nullptr && edge.value->use_count == 1; });
}

/// The computations seen so far in one graph, by open addressing.
class Computations {
 public:
  explicit Computations(std::size_t most) : entries_(std::bit_ceil(most + most / 2 + 1)) {}

  /// An earlier node that computes the same; or else `node`, which is remembered.
  NodeData& first_like(NodeData& node, Hashed hashed = Hashed::ends) {
    const std::uint64_t hash = mix(hash_computation(node, hashed), 0);
    const auto tag = static_cast<std::uint32_t>(hash >> 32);
    for (std::size_t index = hash;; ++index) {
      Entry& entry = entries_[index & (entries_.size() - 1)];
      if (entry.number == 0) {
        nodes_.push_back(&node);
        entry = {tag, static_cast<std::uint32_t>(nodes_.size())};
        return node;
      }
      if (entry.tag != tag) continue;
      NodeData& earlier = *nodes_[entry.number - 1];
      if (same_computation(Access::handle(&earlier), Access::handle(&node))) return earlier;
      // Or else each weight with these ends would be compared with all the others.
      if (hashed == Hashed::ends && node.kind == NodeKind::constant) return first_like(node, Hashed::whole);
    }
  }

 private:
  struct Entry {
    std::uint32_t tag = 0;
    /// In `nodes_`, from 1.
    std::uint32_t number = 0;
  };

  std::vector<Entry> entries_;
  std::vector<NodeData*> nodes_;
};

/// Operands are merged before their users, so one pass finds whole duplicate subgraphs.
inline std::size_t merge_duplicates(GraphData& graph) {
  sort_nodes(graph);
  const std::vector<NodeData*> nodes = sorted_nodes(graph);
  Computations seen(nodes.size());
  std::size_t count = 0;
  for (NodeData* node : nodes) {
    if (node->kind == NodeKind::body) count += merge_duplicates(graph_named_by(*node));
    if (!may_have_twin(*node)) continue;
    NodeData& first = seen.first_like(*node);
    if (&first == node) continue;
    redirect(*node, first, [](const Edge&) {});
    drop_if_dead(*node);
    ++count;
  }
  return count;
}

}  // namespace graft::passes::detail
