#pragma once

#include <graft/ir/clone.hpp>
#include <graft/ir/manager.hpp>
#include <graft/legalize/detail/lifted_target.hpp>
#include <graft/legalize/device_target.hpp>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace graft {
namespace legal::detail {

/// A node's operands, with the values that its bodies use in place of those.
inline std::vector<Node> values_used_by(Node node) {
  std::vector<Node> values;
  for (const Node operand : node.inputs()) {
    if (const auto body = operand.as<Body>()) {
      for (const Node free : (*body).free_variables()) values.push_back(free);
    } else if (operand) {
      values.push_back(operand);
    }
  }
  return values;
}

inline bool runs_whole(Node call, const DeviceTarget& device) {
  bool runs = is_operation(call) && device.has(call);
  for (const Node operand : call.inputs()) {
    if (operand.is<Body>())
      for_each_node(*operand.as<Body>(), [&](Node inner) { runs = runs && device.has(inner); });
  }
  return runs;
}

}  // namespace legal::detail

/// Calls of one graph that can run in one go, because no path leads out of them and back in. A part stays
/// valid when other parts are replaced.
class GraphPart {
 public:
  explicit GraphPart(std::vector<Node> calls)
      : calls_(std::move(calls)), members_(calls_.begin(), calls_.end()) {}

  /// Operands before their users, and with the TupleGetItems of those that have several results.
  const std::vector<Node>& calls() const { return calls_; }

  /// The values from outside that it uses, other than constants, in the order that it first does.
  std::vector<Node> inputs() const {
    return from_outside([](Node value) { return !value.is<Constant>(); });
  }

  /// The values that are used outside it.
  std::vector<Node> outputs() const {
    std::unordered_set<Node> wanted;
    for (const Node node : calls_.at(0).graph().nodes()) {
      if (members_.contains(node)) continue;
      for (const Node value : legal::detail::values_used_by(node)) wanted.insert(value);
    }
    std::vector<Node> found = calls_;
    std::erase_if(found, [&](Node call) { return !wanted.contains(call); });
    return found;
  }

  /// The part as a model of its own, in the format of `whole`, the model that it belongs to. Weights are
  /// shared, and a value that crosses the border has the same name on both sides.
  [[nodiscard]] Model extract(const Model& whole) const {
    Model part;
    part.set_format(whole.format());
    Builder builder(part.graph());
    std::vector<std::pair<Node, Node>> parameters;
    for (const Node input : inputs())
      parameters.emplace_back(input, builder.parameter(name_of(input), declarable(input.type())));
    std::vector<Node> nodes = from_outside([](Node value) { return value.is<Constant>(); });
    for (const Node call : calls_) {
      std::copy_if(call.inputs().begin(), call.inputs().end(), std::back_inserter(nodes),
                   [](Node x) { return x.is<Body>(); });
      nodes.push_back(call);
    }
    detail::ir::Cloner cloner;
    cloner.copy_part(whole.graph(), parameters, nodes, builder);
    std::vector<Output> results;
    for (const Node output : outputs()) results.emplace_back(cloner.copy_of(output), name_of(output));
    builder.outputs(results);
    return part;
  }

  /// Replaces the part by one call of `op` on its inputs, and returns that call. Its result is the part's
  /// output, or a tuple if there are several. An `op::Opaque` is given that type; any other node type must
  /// infer it.
  template <NodeType Op>
  Node replace_by(Op op) const {
    const std::vector<Node> old = outputs();
    if constexpr (std::is_same_v<Op, op::Opaque>) {
      std::vector<Type> types(old.size());
      std::transform(old.begin(), old.end(), types.begin(), [](Node value) { return value.type(); });
      op.result = types.size() == 1 ? types[0] : Type::tuple(std::move(types));
    }
    Builder builder(calls_.at(0).graph());
    const Node call = builder.call(op, inputs());
    Transaction edits = FuncGraphManager::manage(builder.graph()).transact();
    for (std::size_t i = 0; i < old.size(); ++i) {
      const Node value = old.size() == 1 && !call.type().is_tuple() ? call : builder.element(call, i);
      if (!compatible(value.type(), old[i].type()))
        detail::fail(call, " gives ", value.type(), " for ", old[i], ", which is ", old[i].type());
      value.set_name(name_of(old[i]));
      edits.replace(old[i], value);
    }
    edits.commit();
    return call;
  }

 private:
  std::vector<Node> from_outside(const auto& is_wanted) const {
    std::vector<Node> found;
    std::unordered_set<Node> seen;
    for (const Node call : calls_) {
      for (const Node value : legal::detail::values_used_by(call)) {
        if (!members_.contains(value) && is_wanted(value) && seen.insert(value).second)
          found.push_back(value);
      }
    }
    return found;
  }

  /// The same in each part that has the value.
  static std::string name_of(Node value) {
    const FuncGraph graph = value.graph();
    for (std::size_t i = 0; !value.is<Parameter>() && i < graph.outputs().size(); ++i) {
      if (graph.outputs()[i] == value && !graph.output_names()[i].empty()) return graph.output_names()[i];
    }
    return value.name().empty() ? value.unique_name() : std::string(value.name());
  }

  /// No file can declare an input's elements, or a size that is computed from others.
  static Type declarable(const Type& type) {
    if (!type.shape().has_rank()) return type.without_values();
    std::vector<Dim> dims = type.shape().dims();
    for (Dim& size : dims) size = size.is_constant() || !size.symbol_name().empty() ? size : Dim();
    return Type(type.element_type(), std::move(dims)).quantized(type.quantization());
  }

  std::vector<Node> calls_;
  std::unordered_set<Node> members_;
};

/// The calls of the model's graph that the target has, in the fewest parts that need no cycle, in an order in
/// which they can run. A part need not be connected. A call with bodies counts if the target has all that is
/// in them.
///
/// A value that is computed from weights alone goes into the part of its first user.
[[nodiscard]] inline std::vector<GraphPart> partition(const Model& model, const DeviceTarget& target) {
  using namespace legal::detail;
  struct Place {
    /// For a call on the device, its part. For another node, the first part that can use it.
    std::size_t round = 0;
    bool is_on_device = false;
    bool is_weight = false;
    bool is_needed = false;
  };
  const std::vector<Node> nodes = model.graph().nodes();
  std::unordered_map<Node, Place> places;
  for (const Node node : nodes) {
    Place& place = places[node];
    place.is_on_device =
        node.is<op::TupleGetItem>() ? places[node.input(0)].is_on_device : runs_whole(node, target);
    place.is_weight = !node.is<Parameter>();
    for (const Node value : values_used_by(node)) {
      const Place& from = places[value];
      place.round = std::max(place.round, from.round + (from.is_on_device && !place.is_on_device ? 1 : 0));
      place.is_weight = place.is_weight && from.is_weight;
    }
  }
  // What is computed from constants alone joins its first user, so that weights cross no border.
  std::unordered_map<Node, std::size_t> latest;
  places[model.graph().return_node()].is_needed = true;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    Place& place = places[*node];
    if (!place.is_needed) continue;
    if (place.is_weight && place.is_on_device) place.round = latest.at(*node);
    for (const Node value : values_used_by(*node)) {
      Place& from = places[value];
      const std::size_t round = place.is_on_device ? place.round : from.round;
      latest[value] = std::exchange(from.is_needed, true) ? std::min(latest[value], round) : round;
    }
  }
  std::map<std::size_t, std::vector<Node>> rounds;
  for (const Node node : nodes) {
    const Place& place = places[node];
    if (place.is_on_device && place.is_needed)
      rounds[places[node.is<op::TupleGetItem>() ? node.input(0) : node].round].push_back(node);
  }
  std::vector<GraphPart> parts;
  parts.reserve(rounds.size());
  for (auto& [round, calls] : rounds) parts.emplace_back(std::move(calls));
  return parts;
}

}  // namespace graft
