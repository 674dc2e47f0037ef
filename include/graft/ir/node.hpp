#pragma once

#include <cstdint>
#include <functional>
#include <graft/ir/detail/storage.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace graft {

class Body;
class Constant;
class FuncGraph;
class Parameter;
struct Use;
template <class Op = void>
class Call;

namespace detail::ir {

struct Access;

/// What `Node::as<T>()` returns.
template <class T>
using HandleFor = std::conditional_t<NodeType<T>, Call<T>, T>;

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_unusable(const NodeData* node) {
  if (node == nullptr) fail("an omitted operand or empty handle was used as a node");
  fail("stale handle: ", node->op->name, " #", node->id, " has been dropped from its graph");
}

}  // namespace detail::ir

/// A handle to one value in a graph: a call, a parameter, a constant or a body. It is cheap to copy, and
/// valid while its Model lives. Using an empty handle, or one whose node has been dropped from the graph,
/// throws.
///
/// Operands change only through the FuncGraphManager or a Rewriter. Names and annotations are set here.
class Node {
 public:
  /// No node, such as an omitted operand.
  Node() = default;

  /// False for an empty handle.
  explicit operator bool() const { return data_ != nullptr; }
  /// Neither empty nor dropped.
  bool is_alive() const { return data_ != nullptr && !data_->dropped; }
  friend bool operator==(const Node&, const Node&) = default;

  /// Whether it is a call, a parameter, a constant or a body.
  NodeKind kind() const { return live().kind; }
  /// Describes the node type at run time: `node.op().name` is "Conv". The other kinds of node have one too.
  const OpInfo& op() const { return *live().op; }
  /// The graph that the node belongs to, which may be a body.
  FuncGraph graph() const;

  /// Whether the node is a T, which is a node type, Constant, Parameter or Body: `node.is<op::Relu>()`. False
  /// for an empty handle.
  template <class T>
  bool is() const {
    return data_ != nullptr && live().op_id == type_id<T>;
  }

  /// A typed handle, which is empty unless `is<T>()`: `if (auto conv = node.as<op::Conv>()) conv->strides`.
  template <class T>
  detail::ir::HandleFor<T> as() const {
    return handle<detail::ir::HandleFor<T>>(is<T>() ? data_ : nullptr);
  }

  /// Calls `visitor` with this node as a `Call<>`, Parameter, Constant or Body.
  template <class Visitor>
  decltype(auto) accept(Visitor&& visitor) const;

  /// A call's attributes as names and values, for code that does not know its node type. Where you do know
  /// it, read the fields: `node.as<op::Conv>()->strides`.
  std::vector<Attribute> attributes() const {
    return op().attributes != nullptr ? op().attributes(data_->payload) : std::vector<Attribute>();
  }

  /// An estimate of the call's work, from its node type's `cost`. All zeros if the type has no such member.
  Cost cost() const;

  /// A call's operands. Other nodes have none.
  Operands inputs() const;
  /// One operand, counted from 0. Empty if it is omitted, or past the last.
  Node input(std::size_t index) const;
  /// Each place where the node is an operand, in any graph, oldest first. `x * x` uses x twice, and a graph
  /// output counts as a use by the `op::Return`.
  std::vector<Use> users() const;
  /// The size of `users()`, without making the list.
  std::size_t use_count() const { return live().use_count; }

  /// What inference knows about the value. For a call with several results it is a tuple.
  const Type& type() const { return live().type; }
  /// The shape of `type()`. Its sizes may be symbolic or unknown, and so may its rank.
  const Shape& shape() const { return type().shape(); }
  /// The element type of `type()`, which may be `unknown`.
  ElementType element_type() const { return type().element_type(); }

  /// Unique in the model, and the same on every run. Even a dropped node has one.
  std::uint32_t id() const { return (data_ != nullptr ? *data_ : live()).id; }
  /// The id of the node that this one is a copy of, through any number of copies; or else its own.
  std::uint32_t id_through_copies() const { return live().origin; }
  std::size_t hash() const { return data_ != nullptr ? data_->id + 1 : 0; }

  /// The value's name, as in an ONNX node's output. It may be empty, and writers make it unique.
  std::string_view name() const { return live().name.view(); }
  void set_name(std::string_view name) const { live().name = {store().arena, name}; }
  /// The operation's own name, as in an ONNX node's name.
  std::string_view label() const { return live().label.view(); }
  void set_label(std::string_view label) const { live().label = {store().arena, label}; }
  /// A path such as "encoder/layer0". It has nothing to do with which graphs can see the node.
  std::string_view scope() const { return extras().scope; }
  void set_scope(std::string_view scope) const { live().ensure_extras().scope = scope; }

  /// The scope, then the label, the name, or the type and id: "encoder/Add-7".
  std::string full_name() const {
    const std::string own = label().empty() ? std::string(name()) : std::string(label());
    return detail::cat(scope(), scope().empty() ? "" : "/",
                       own.empty() ? detail::cat(op().name, "-", id()) : own);
  }

  /// The full name and the id.
  std::string unique_name() const { return detail::cat(full_name(), "_", id()); }

  /// The operator name and version under which the node's file had it. Empty for a node made in code.
  Spelling spelling() const { return store().spellings[data_->spelling]; }

  void set_spelling(const Spelling& spelling) const {
    std::vector<Spelling>& known = store().spellings;
    std::size_t index = 0;
    while (index < known.size() && known[index] != spelling) ++index;
    if (index > UINT16_MAX) detail::fail("a model may have at most ", UINT16_MAX, " spellings");
    if (index == known.size()) known.push_back(spelling);
    data_->spelling = static_cast<std::uint16_t>(index);
  }

  /// The documentation and properties that the node's file attached to it.
  const Metadata& metadata() const { return extras().metadata; }
  void set_metadata(Metadata metadata) const { live().ensure_extras().metadata = std::move(metadata); }

  /// Where the node came from, and the rewrites that led to it. Null unless it has been set.
  const DebugInfo* debug_info() const { return extras().debug_info ? &*extras().debug_info : nullptr; }
  void set_debug_info(DebugInfo info) const { live().ensure_extras().debug_info = std::move(info); }

  /// Null until a back end, such as the Session, has chosen a kernel.
  const std::shared_ptr<const KernelInfo>& kernel_info() const { return extras().kernel_info; }
  void set_kernel_info(std::shared_ptr<const KernelInfo> info) const {
    live().ensure_extras().kernel_info = std::move(info);
  }

  /// The value of type T that `set_user_data` attached under this key, or null. A replacement inherits the
  /// user data of the nodes that it replaces.
  template <class T>
  const T* user_data(std::string_view key = {}) const {
    return extras().user_data.get<T>(key);
  }
  template <class T>
  bool has_user_data(std::string_view key = {}) const {
    return user_data<T>(key) != nullptr;
  }
  /// Attaches a value of your own. A node holds one value for each type and key.
  template <class T>
  void set_user_data(T value, std::string_view key = {}) const {
    live().ensure_extras().user_data.set(std::move(value), key);
  }
  template <class T>
  void erase_user_data(std::string_view key = {}) const {
    if (has_user_data<T>(key)) data_->extras->user_data.erase<T>(key);
  }
  /// Replaces all of this node's user data with `other`'s.
  void clone_user_data(Node other) const { live().ensure_extras().user_data = other.extras().user_data; }

  /// Whether a Session must run this node unchanged on its evaluator, and not on a fast kernel.
  bool interpret() const { return live().interpret; }
  void set_interpret(bool on) const { live().interpret = on; }
  /// Has the effect of `interpret`, and records as the reason that the kernels lack a built-in element type.
  bool interpret_internal_type() const { return live().interpret_internal_type; }
  void set_interpret_internal_type(bool on) const { live().interpret_internal_type = on; }
  /// Has the effect of `interpret`, and records as the reason that the value has a special type.
  bool interpret_special_type() const { return live().interpret_special_type; }
  void set_interpret_special_type(bool on) const { live().interpret_special_type = on; }
  /// Whether any of the three flags is set.
  bool is_interpreted() const { return interpret() || interpret_internal_type() || interpret_special_type(); }

  /// Another node, which a Session evaluates in place of this one if `is_interpreted()`. The link does not
  /// count as a use, and is empty once that node has been dropped.
  Node interpreted_node() const {
    const Node other = handle<Node>(extras().interpreted_node);
    return other.is_alive() ? other : Node();
  }

  void set_interpreted_node(Node other) const {
    if (other && &other.store() != &store())
      detail::fail("an interpreted node must belong to the same model");
    live().ensure_extras().interpreted_node = other.data_;
  }

 protected:
  [[gnu::always_inline]] detail::ir::NodeData& live() const {
    if (!is_alive()) [[unlikely]]
      detail::ir::fail_unusable(data_);
    return *data_;
  }

 private:
  friend detail::ir::Access;

  template <class Handle>
  static Handle handle(detail::ir::NodeData* data) {
    Handle node;
    static_cast<Node&>(node).data_ = data;
    return node;
  }

  detail::ir::Store& store() const { return *live().graph->store; }

  const detail::ir::Extras& extras() const {
    static const detail::ir::Extras none;
    return live().extras != nullptr ? *data_->extras : none;
  }

  detail::ir::NodeData* data_ = nullptr;
};

/// A handle to a call of the node type Op. `->` reaches the attributes, which are Op's fields, as in
/// `conv->strides`, and `*call` is the whole Op, which you can copy and change for a new call. `Call<>` is a
/// call of any type.
template <class Op>
class Call : public Node {
 public:
  const Op& operator*() const { return detail::ir::op_at<Op>(live().payload); }
  const Op* operator->() const { return &**this; }
};

template <>
class Call<void> : public Node {};

/// A handle to a constant. `->` reaches its Tensor, as in `weights->to_vector<float>()`.
class Constant : public Node {
 public:
  const Tensor& operator*() const { return *static_cast<const Tensor*>(live().payload); }
  const Tensor* operator->() const { return &**this; }
};

/// An input of a graph.
class Parameter : public Node {
 public:
  /// What the caller gets by leaving the input out, or no tensor. It can be overridden, so it is no constant.
  const Tensor& default_value() const { return *static_cast<const Tensor*>(live().payload); }
};

/// A nested graph as a value, to be an operand of If or Loop. Its type is the tuple of the graph's outputs.
class Body : public Node {
 public:
  /// The nested graph.
  FuncGraph operator*() const;
};

/// One use of a node: it is `user.input(index)`.
struct Use {
  Node user;
  std::size_t index = 0;

  friend bool operator==(const Use&, const Use&) = default;
};

namespace detail::ir {

/// The door between handles and what lies behind them.
struct Access {
  template <class Handle = Node>
  static Handle handle(NodeData* data) {
    return Node::handle<Handle>(data);
  }
  /// Null for an empty handle, and not checked for being stale.
  static NodeData* raw(Node node) { return node.data_; }
  static NodeData& live(Node node) { return node.live(); }
  static FuncGraph handle(GraphData& data);
  static GraphData& live(FuncGraph graph);
};

}  // namespace detail::ir

/// A view of a call's operands, which is valid until they are edited.
class Operands {
 public:
  class Iterator {
   public:
    using value_type = Node;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(const detail::ir::Edge* edge = nullptr) : edge_(edge) {}
    Node operator*() const { return detail::ir::Access::handle(edge_->value); }
    Iterator& operator++() { return *this = Iterator(edge_ + 1); }
    Iterator operator++(int) { return Iterator(edge_++); }
    friend bool operator==(const Iterator&, const Iterator&) = default;

   private:
    const detail::ir::Edge* edge_;
  };

  Operands() = default;
  explicit Operands(std::span<const detail::ir::Edge> edges) : edges_(edges) {}

  std::size_t size() const { return edges_.size(); }
  bool empty() const { return edges_.empty(); }
  /// Empty for an operand that is omitted, or past the last.
  Node operator[](std::size_t index) const { return index < size() ? *Iterator(&edges_[index]) : Node(); }
  Iterator begin() const { return Iterator(edges_.data()); }
  Iterator end() const { return Iterator(edges_.data() + size()); }
  /// All but the first `count`.
  Operands after(std::size_t count) const { return Operands(edges_.subspan(std::min(count, size()))); }

  /// A copy, which stays valid through edits, and which `Builder::call` accepts.
  std::vector<Node> to_vector() const {
    std::vector<Node> nodes(size());
    for (std::size_t i = 0; i < size(); ++i) nodes[i] = (*this)[i];
    return nodes;
  }

 private:
  std::span<const detail::ir::Edge> edges_;
};

inline Operands Node::inputs() const {
  return kind() == NodeKind::call ? Operands(data_->inputs()) : Operands();
}
inline Node Node::input(std::size_t index) const { return inputs()[index]; }

inline Cost Node::cost() const {
  return op().cost != nullptr ? op().cost(data_->payload, inputs(), type()) : Cost();
}

inline std::vector<Use> Node::users() const {
  std::vector<Use> uses;
  uses.reserve(use_count());
  detail::ir::for_each_use(*data_, [&](const detail::ir::Edge& edge) {
    uses.push_back({handle<Node>(edge.user), static_cast<std::size_t>(&edge - edge.user->edges)});
  });
  return uses;
}

template <class Visitor>
decltype(auto) Node::accept(Visitor&& visitor) const {
  switch (kind()) {
    case NodeKind::parameter: return visitor(handle<Parameter>(data_));
    case NodeKind::constant: return visitor(handle<Constant>(data_));
    case NodeKind::body: return visitor(handle<Body>(data_));
    default: return visitor(handle<Call<>>(data_));
  }
}

}  // namespace graft

template <>
struct std::hash<graft::Node> {
  std::size_t operator()(const graft::Node& node) const noexcept { return node.hash(); }
};
