#pragma once

// What lies behind the Node, FuncGraph and Model handles.
//
// A whole model is one acyclic graph of edges: the value that names a body has an edge to that body's Return.
// So a free variable is an ordinary use, and dropping and cycle checks need no case for nesting.

#include <array>
#include <cstdint>
#include <graft/ir/annotations.hpp>
#include <graft/ir/detail/arena.hpp>
#include <graft/ir/node_kind.hpp>
#include <graft/ir/op_info.hpp>
#include <graft/ir/target.hpp>
#include <graft/ir/user_data.hpp>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace graft::detail::ir {

struct NodeData;
struct GraphData;
struct Store;

/// One operand slot, and a link in the ring of its value's uses. An omitted operand has no value.
struct Edge {
  NodeData* value = nullptr;
  NodeData* user = nullptr;
  Edge* next = nullptr;
  Edge* previous = nullptr;
};

/// State that most nodes lack.
struct Extras {
  Metadata metadata;
  std::string scope;
  std::optional<DebugInfo> debug_info;
  UserData user_data;
  std::shared_ptr<const KernelInfo> kernel_info;
  NodeData* interpreted_node = nullptr;
};

/// What matching reads comes last, next to the node's edges.
struct NodeData {
  ArenaText name;
  ArenaText label;
  std::uint32_t id = 0;
  /// The id that the first of a line of copies had.
  std::uint32_t origin = 0;
  const OpInfo* op = nullptr;
  Extras* extras = nullptr;
  /// A call's attributes, a constant's tensor, or a parameter's default.
  void* payload = nullptr;
  GraphData* graph = nullptr;
  /// Never below an operand's. See levels.hpp.
  std::int64_t level = 0;
  Type type;
  union {
    /// While there are uses.
    Edge* first_use = nullptr;
    /// While it waits to be dropped.
    NodeData* next_dead;
  };
  /// In `graph->nodes`.
  std::uint32_t position = 0;
  std::uint32_t use_count = 0;
  std::uint32_t edge_count = 0;
  std::uint16_t spelling = 0;
  NodeKind kind = NodeKind::call;
  bool dropped : 1 = false;
  /// An operand's type has been refined since this node's was inferred.
  bool outdated : 1 = false;
  /// Scratch for one search at a time.
  bool marked : 1 = false;
  /// The edges have been moved to an array whose capacity is a power of two.
  bool grown : 1 = false;
  bool interpret : 1 = false;
  bool interpret_internal_type : 1 = false;
  bool interpret_special_type : 1 = false;
  TypeId op_id{};
  Edge* edges = nullptr;

  std::span<Edge> inputs() const { return {edges, edge_count}; }
  NodeData* input_or_null(std::size_t index) const {
    return index < edge_count ? edges[index].value : nullptr;
  }

  bool is_annotated() const {
    return extras != nullptr || interpret || interpret_internal_type || interpret_special_type;
  }

  [[gnu::noinline]] Extras& ensure_extras() {
    if (extras == nullptr) extras = new Extras;
    return *extras;
  }

  /// Frees what the node holds outside the arena.
  [[gnu::always_inline]] void release() {
    const Type released = std::move(type);
    if (payload != nullptr || extras != nullptr) release_rare_parts();
  }

 private:
  [[gnu::noinline]] void release_rare_parts() {
    if (payload != nullptr) op->destroy(std::exchange(payload, nullptr));
    delete std::exchange(extras, nullptr);
  }
};

struct GraphData {
  Store* store = nullptr;
  GraphData* parent = nullptr;
  /// The node in `parent` that names this graph, once it is built.
  NodeData* body = nullptr;
  std::string name;
  /// A dropped node leaves a null, until the list is next sorted or is mostly nulls.
  std::vector<NodeData*> nodes;
  std::size_t dropped_count = 0;
  /// Whether `nodes` is known to have every operand before its users.
  bool sorted = true;
  /// A sweep is going through `nodes`, so its nulls must stay.
  bool in_sweep = false;
  bool dropped = false;
  std::vector<NodeData*> parameters;
  NodeData* return_node = nullptr;
  std::vector<std::string> output_names;
  UserData user_data;

  /// Whether nodes here may use values of `other`.
  bool sees(const GraphData* other) const {
    const GraphData* graph = this;
    while (graph != nullptr && graph != other) graph = graph->parent;
    return graph != nullptr;
  }
};

/// A graph repeats a few types over and over. Sharing them saves memory, and makes most comparisons one of
/// pointers.
class RecentTypes {
 public:
  [[gnu::noinline]] Type share(Type type) {
    for (const Type& recent : types_) {
      if (recent == type) return recent;
    }
    return types_[next_++ % types_.size()] = std::move(type);
  }

 private:
  std::array<Type, 4> types_;
  std::size_t next_ = 0;
};

struct Store {
  Arena arena;
  std::vector<std::unique_ptr<GraphData>> graphs;
  std::vector<Spelling> spellings{Spelling{}};
  std::uint32_t next_id = 0;
  /// In a copy, above every `origin` of its source, so that no new node is taken for one that was read.
  std::uint32_t first_origin = 0;
  Target target;
  UserData user_data;

  RecentTypes recent_types;
  /// A rule's callback is running, and may yet be taken back.
  bool in_callback = false;

  Store() { add_graph(nullptr); }
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  ~Store() {
    for (const auto& graph : graphs) {
      for (NodeData* node : graph->nodes) {
        if (node != nullptr) node->release();
      }
    }
  }

  GraphData& add_graph(GraphData* parent) {
    GraphData& graph = *graphs.emplace_back(std::make_unique<GraphData>());
    graph.store = this;
    graph.parent = parent;
    return graph;
  }
};

[[gnu::always_inline]] inline void note_order(const Edge& edge) {
  const NodeData& value = *edge.value;
  if (value.position > edge.user->position || value.graph != edge.user->graph) value.graph->sorted = false;
}

/// Makes an empty slot a use of `value`, after its other uses.
[[gnu::always_inline]] inline void link(Edge& edge, NodeData* value) {
  edge.value = value;
  if (value == nullptr) return;
  Edge*& first = value->first_use;
  if (value->use_count++ == 0) {
    first = edge.next = edge.previous = &edge;
  } else {
    edge.next = first;
    edge.previous = first->previous;
    first->previous = first->previous->next = &edge;
  }
  note_order(edge);
}

/// Empties a slot, and returns the value it held.
[[gnu::always_inline]] inline NodeData* unlink(Edge& edge) {
  NodeData* value = edge.value;
  edge.value = nullptr;
  if (value == nullptr) return nullptr;
  if (--value->use_count == 0) return value;
  edge.previous->next = edge.next;
  edge.next->previous = edge.previous;
  if (value->first_use == &edge) value->first_use = edge.next;
  return value;
}

/// `visit` may unlink the edge that it is given.
template <class Visit>
void for_each_use(const NodeData& value, Visit&& visit) {
  Edge* edge = value.use_count != 0 ? value.first_use : nullptr;
  for (std::uint32_t left = value.use_count; left > 0; --left) {
    Edge* next = edge->next;
    visit(*edge);
    edge = next;
  }
}

/// Gives all uses of `old` to `value`, after its own, and tells `moved(Edge&)` of each.
template <class Moved>
void move_all_uses(NodeData& old, NodeData& value, Moved&& moved) {
  if (old.use_count == 0) return;
  for_each_use(old, [&](Edge& use) {
    use.value = &value;
    note_order(use);
    moved(use);
  });
  if (value.use_count == 0) {
    value.first_use = old.first_use;
  } else {
    std::swap(value.first_use->previous->next, old.first_use->previous->next);
    std::swap(value.first_use->previous, old.first_use->previous);
  }
  value.use_count += std::exchange(old.use_count, 0);
}

/// The graph that a node of kind `body` names.
inline GraphData& graph_named_by(const NodeData& body) { return *body.edges[0].value->graph; }

}  // namespace graft::detail::ir
