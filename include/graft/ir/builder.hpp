#pragma once

#include <array>
#include <graft/ir/detail/edits.hpp>
#include <graft/ir/func_graph.hpp>
#include <span>
#include <string>
#include <vector>

namespace graft {
namespace detail::ir {

template <class T>
concept BuilderOperand = std::convertible_to<T, Node> || std::same_as<T, Tensor> || std::is_arithmetic_v<T>;

}  // namespace detail::ir

/// One result of a graph. Without a name it takes its value's.
struct Output {
  Node value;
  std::string name;

  Output(Node node, std::string output_name = {}) : value(node), name(std::move(output_name)) {}
};

/// Adds nodes to a graph, inferring the type of each. Operands that do not fit throw, and add nothing.
///
///     Builder b(model.graph());
///     const Node x = b.parameter("x", {ElementType::f32, {Dim::symbol("batch"), 4}});
///     b.outputs({b.call<op::Relu>(b.call<op::Mul>(x, 0.5))});
class Builder {
 public:
  /// Adds to that graph, such as `model.graph()`.
  explicit Builder(FuncGraph graph) : graph_(&detail::ir::Access::live(graph)) {}

  /// The graph that new nodes go into.
  FuncGraph graph() const { return detail::ir::Access::handle(*graph_); }

  /// A builder for the same graph, whose nodes get this builder's scope followed by `name`, such as
  /// "encoder/layer0".
  [[nodiscard]] Builder scoped(std::string_view name) const {
    Builder inner = *this;
    inner.scope_ = detail::cat(scope_, scope_.empty() ? "" : "/", name);
    return inner;
  }

  /// Appends an input to the graph. A caller may leave out one that has a default.
  Parameter parameter(std::string_view name, Type type, const Tensor& default_value = {}) {
    const auto node = add<Parameter>(draft(NodeKind::parameter, detail::ir::parameter_info, {}),
                                     &default_value, std::move(type));
    node.set_name(name);
    graph_->parameters.push_back(detail::ir::Access::raw(node));
    return node;
  }

  /// A constant, which shares the tensor's bytes.
  [[gnu::noinline]] Constant constant(const Tensor& value) {
    if (!value) detail::fail("a constant needs a tensor");
    return add<Constant>(draft(NodeKind::constant, detail::ir::constant_info, {}), &value, Type::of(value));
  }

  /// A constant of a quantised type, or an ordinary one if `quantization` is empty.
  [[gnu::noinline]] Constant constant(const Tensor& value, const Quantization& quantization) {
    if (!quantization || !value) return constant(value);
    const Type type = Type::of(value).quantized(quantization);
    return add<Constant>(draft(NodeKind::constant, detail::ir::constant_info, {}), &value, type);
  }

  /// A constant of rank 0. A floating-point type rounds the value; any other must hold it exactly.
  Constant scalar(ElementType type, double value) {
    const Tensor tensor = Tensor::filled(type, {}, value);
    if (!is_floating(type) && tensor.at(0) != value) detail::fail(type, " cannot hold ", value);
    return constant(tensor);
  }

  /// A call with default attributes: `b.call<op::Mul>(x, 0.5)`. An operand is a node, `Node()` to omit it, a
  /// Tensor, or a number. A number becomes a scalar with the element type of the first operand that is not a
  /// number.
  template <NodeType Op, detail::ir::BuilderOperand... Inputs>
  Call<Op> call(const Inputs&... operands) {
    return call(Op{}, operands...);
  }

  /// A call with the attributes of `op`: `b.call(op::Softmax{.axis = 1}, x)`.
  template <NodeType Op, detail::ir::BuilderOperand... Inputs>
  Call<Op> call(const Op& op, const Inputs&... operands) {
    static_assert(Op::arity.allows(sizeof...(Inputs)),
                  "graft: this node type does not take this number of operands");
    [[maybe_unused]] ElementType number_type = ElementType::unknown;
    if constexpr ((std::is_arithmetic_v<Inputs> || ...)) (note_element_type(operands, number_type), ...);
    const std::array<Node, sizeof...(Inputs)> nodes{to_node(operands, number_type)...};
    return call(op, std::span<const Node>(nodes));
  }

  /// A call with the attributes of `op`, on a list of operands such as a `std::vector<Node>`.
  template <NodeType Op>
  Call<Op> call(const Op& op, std::span<const Node> operands) {
    return detail::ir::Access::handle<Call<Op>>(
        detail::ir::Access::raw(call_erased(op_info<Op>, &op, operands)));
  }

  /// A call with the node type and attributes of the call `model`, on other operands. That call may belong to
  /// any Model.
  Node call_like(Node model, std::span<const Node> operands) {
    if (model.kind() != NodeKind::call) detail::fail(model, " is not a call");
    return call_erased(model.op(), detail::ir::Access::live(model).payload, operands);
  }

  /// For readers: a call of a type chosen at run time. `op` points to a value of the type that `info`
  /// describes. A `declared` type is taken instead of inferring one.
  [[gnu::noinline, gnu::flatten]] Node call_erased(const OpInfo& info, const void* op,
                                                   std::span<const Node> operands,
                                                   const Type* declared = nullptr) {
    if (!info.arity.allows(operands.size())) detail::ir::fail_arity(info, operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i]) {
        detail::ir::check_operand(detail::ir::Access::live(operands[i]), *graph_);
      } else if (i < info.arity.min) {
        detail::fail("operand ", i, " of ", info.name, " cannot be omitted");
      }
    }
    detail::ir::NodeData& node = draft(NodeKind::call, info, operands);
    for (std::size_t i = 0; graph_->parent != nullptr && i < operands.size(); ++i) {
      if (operands[i]) detail::ir::check_capture(*detail::ir::Access::raw(operands[i]), node);
    }
    return add<Node>(node, op, declared != nullptr ? *declared : info.infer(op, Operands(node.inputs())));
  }

  /// One result of a call that has several, counted from 0. Such a call's own value is a tuple, and this adds
  /// the `op::TupleGetItem` that picks a member:
  ///
  ///     const Node halves = b.call(op::Split{.axis = 1, .num_outputs = 2}, x);
  ///     const Node first = b.element(halves, 0);
  Node element(Node tuple, std::size_t index) {
    return call(op::TupleGetItem{static_cast<std::int64_t>(index)}, tuple);
  }

  /// A nested graph, which `fill(Builder&)` builds and gives its outputs. It may use this graph's nodes.
  template <class Fill>
  Body body(Fill&& fill) {
    detail::ir::GraphData& nested = graph_->store->add_graph(graph_);
    try {
      Builder inner(detail::ir::Access::handle(nested));
      inner.scope_ = scope_;
      fill(inner);
      if (nested.return_node == nullptr) detail::fail("a body needs outputs");
    } catch (...) {
      detail::ir::drop_graph(nested, {});
      throw;
    }
    const std::array end{detail::ir::Access::handle(nested.return_node)};
    const auto node = add<Body>(draft(NodeKind::body, detail::ir::body_info, end), nullptr, end[0].type());
    detail::ir::attach_body(*detail::ir::Access::raw(node));
    return node;
  }

  /// Sets the graph's outputs, once: `b.outputs({{y, "logits"}})`. To change them later, edit the operands of
  /// `graph().return_node()` with the FuncGraphManager.
  void outputs(const std::vector<Output>& results) {
    if (graph_->return_node != nullptr)
      detail::fail("graph ", detail::quote(graph_->name), " has its outputs already");
    std::vector<Node> values;
    std::vector<std::string> names;
    for (const Output& result : results) {
      values.push_back(result.value);
      names.emplace_back(result.name.empty() ? result.value.name() : result.name);
    }
    graph_->return_node = detail::ir::Access::raw(call(op::Return{}, values));
    graph_->output_names = std::move(names);
  }

 protected:
  /// For a subclass that moves from graph to graph, and keeps a list of all that it makes.
  explicit Builder(std::vector<Node>& made) : made_(&made) {}
  void move_to(detail::ir::GraphData& graph) { graph_ = &graph; }

 private:
  detail::ir::NodeData& draft(NodeKind kind, const OpInfo& info, std::span<const Node> operands) const {
    return detail::ir::draft_node(detail::ir::Access::live(graph()), kind, info, operands);
  }

  template <class Handle>
  Handle add(detail::ir::NodeData& draft, const void* payload, Type type) {
    const auto node =
        detail::ir::Access::handle<Handle>(&detail::ir::insert_node(draft, payload, std::move(type)));
    if (!scope_.empty()) give_scope(node);
    if (made_ != nullptr) made_->push_back(node);
    return node;
  }

  [[gnu::noinline]] void give_scope(Node node) const { node.set_scope(scope_); }

  template <class T>
  static void note_element_type(const T& operand, ElementType& type) {
    if constexpr (!std::is_arithmetic_v<T>) {
      // A condition says nothing about the numbers that it chooses between.
      if (operand && (type == ElementType::unknown || type == ElementType::boolean))
        type = operand.element_type();
    }
  }

  template <class T>
  Node to_node(const T& operand, ElementType number_type) {
    if constexpr (std::is_arithmetic_v<T>) {
      if (number_type == ElementType::unknown)
        detail::fail("no operand says which element type ", operand, " should have");
      if (std::is_signed_v<T> && std::is_integral_v<T> && number_type == ElementType::i64)
        return constant(Tensor::scalar(static_cast<std::int64_t>(operand)));
      return scalar(number_type, static_cast<double>(operand));
    } else if constexpr (std::same_as<T, Tensor>) {
      return constant(operand);
    } else {
      return operand;
    }
  }

  detail::ir::GraphData* graph_ = nullptr;
  std::vector<Node>* made_ = nullptr;
  std::string scope_;
};

}  // namespace graft
