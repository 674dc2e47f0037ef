#pragma once

#include <graft/eval/evaluators.hpp>
#include <graft/ir/model.hpp>
#include <graft/toolkit/layers.hpp>
#include <unordered_set>

namespace graft {
namespace detail::toolkit {

inline std::uint64_t weight_count(Node operand) {
  const Tensor tensor = operand.is<Constant>()    ? *operand.as<Constant>()
                        : operand.is<Parameter>() ? operand.as<Parameter>().default_value()
                                                  : Tensor();
  if (!tensor) return 0;
  const ElementType type = tensor.element_type();
  const bool is_weight =
      is_floating(type) || operand.type().is_quantized() || (is_integral(type) && bit_width(type) <= 8);
  return is_weight ? tensor.size() : 0;
}

inline std::string layer_name(Node call) {
  if (const std::string_view result = first_result_name(call); !result.empty()) return std::string(result);
  return std::string(call.name().empty() ? call.label() : call.name());
}

}  // namespace detail::toolkit

template <class>
std::vector<LayerSummary> summarize_layers(const Model& model) {
  std::vector<LayerSummary> layers;
  std::unordered_set<Node> counted;
  for_each_node(model.graph(), [&](Node call) {
    if (call.kind() != NodeKind::call || call.is<op::Return>() || call.is<op::TupleGetItem>() ||
        call.is<op::MakeTuple>())
      return;
    LayerSummary layer{call, detail::toolkit::layer_name(call), detail::ir::name_in_file(call)};
    // A call that does not fit its operands, in a branch, has no type to count by.
    if (call.type() != Type()) layer.multiply_adds = call.cost().multiply_adds;
    for (const Node operand : call.inputs()) {
      if (operand && counted.insert(operand).second)
        layer.parameters += detail::toolkit::weight_count(operand);
      if (operand && layer.multiply_adds > 0 && !operand.shape().is_static()) layer.is_exact = false;
    }
    layers.push_back(std::move(layer));
  });
  return layers;
}

}  // namespace graft
