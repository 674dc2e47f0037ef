#pragma once

// Which opsets ONNX Runtime can load a model at.

#include <algorithm>
#include <graft/formats/onnx/detail/node_message.hpp>
#include <graft/formats/onnx/detail/operator_counter.hpp>
#include <graft/formats/onnx/detail/runtime_gaps.hpp>
#include <graft/formats/onnx/detail/standard_rows.hpp>
#include <map>
#include <string>
#include <vector>

namespace graft::onnx {

/// What a model has that ONNX Runtime is known not to load at every opset.
struct RuntimeLimits {
  /// The release that this is known of, such as "ONNX Runtime 1.32".
  std::string_view runtime{};
  /// The last opset that it has at all.
  int newest_opset = 0;
  /// The highest at which nothing is known to stop the model from loading.
  int highest_opset = 0;
  /// Each operator that sets a limit, with the last opset at which it loads.
  std::map<std::string, int> operators{};
};

namespace detail {

inline void add_limit(RuntimeLimits& limits, std::string_view name, int last_opset) {
  if (last_opset >= limits.newest_opset) return;
  limits.operators.emplace(name, last_opset);
  limits.highest_opset = std::min(limits.highest_opset, last_opset);
}

/// For the nodes in field `number` of a message that is kept whole.
inline void add_limits(RuntimeLimits& limits, std::string_view message, std::uint32_t number, int depth = 0) {
  check_nesting(depth);
  NodeMessage node;
  for (const std::string_view bytes : repeated_field(message, number)) {
    node.parse(bytes);
    if (is_standard(node.domain)) add_limit(limits, node.op_type, last_loading_opset(node.op_type));
    for (const std::string_view graph : node.graphs) add_limits(limits, graph, GraphField::node, depth + 1);
  }
}

/// Whether the optimiser carries the quantisation of the operand over to the result.
inline bool carries_quantization(const Use& use) {
  const Node call = use.user;
  return use.index == 0 && (call.is<op::Transpose>() || call.is<op::Reshape>() || call.is<op::Squeeze>() ||
                            call.is<op::Unsqueeze>() || call.is<op::Slice>() || call.is<op::MaxPool>());
}

/// Whether it dequantises computed i8 values, which are then moved and not quantised again.
inline bool starts_dequantized_move(Node node) {
  if (!node.is<op::DequantizeLinear>() || node.input(0).element_type() != ElementType::i8 ||
      node.input(0).is<Constant>() || !node.input(1).is<Constant>() ||
      !node.input(1).shape().element_count().is(1) || !node.input(2).is<Constant>())
    return false;
  for (std::vector<Node> values{node}; !values.empty();) {
    const Node value = values.back();
    values.pop_back();
    const std::vector<Use> uses = value.users();
    const auto quantizes = [](const Use& use) { return use.user.is<op::QuantizeLinear>(); };
    if (value != node && std::any_of(uses.begin(), uses.end(), quantizes)) continue;
    for (const Use& use : uses) {
      if (carries_quantization(use)) {
        values.push_back(use.user);
      } else if (value != node) {
        return true;
      }
    }
  }
  return false;
}

inline RuntimeLimits limits_of(const Model& model, const OperatorTable& table) try {
  RuntimeLimits limits{known_runtime, runtime_newest_opset, runtime_newest_opset};
  for (const auto& [name, count] : OperatorCounter(model, table).counts())
    add_limit(limits, name, last_loading_opset(name));
  if (const auto* source = model.user_data().get<ModelSource>()) {
    for (const std::string& function : source->functions) add_limits(limits, function, FunctionField::node);
  }
  for_each_node(model.graph(), [&](Node node) {
    if (starts_dequantized_move(node))
      add_limit(limits, "DequantizeLinear of i8 before a Transpose, Reshape or the like",
                last_opset_to_move_dequantized);
  });
  return limits;
} catch (const protozero::exception&) {
  fail_damaged();
}

}  // namespace detail

/// The highest opset at which ONNX Runtime is known to load the model, and the operators that set that limit.
/// It looks at all operators that `write` would emit, those of bodies and functions included.
template <class Ops = op::All>
RuntimeLimits runtime_limits(const Model& model) {
  return detail::limits_of(model, detail::table_of<Ops>());
}

}  // namespace graft::onnx
