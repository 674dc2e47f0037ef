#pragma once

#include <graft/formats/openvino/row.hpp>
#include <graft/ops/ov/recurrent.hpp>
#include <graft/ops/ov/tensor_iterator.hpp>

namespace graft::openvino {
namespace detail {

inline bool is_all_zeros(Node node) {
  const auto constant = node.as<Constant>();
  if (!constant || !is_computable(constant.element_type())) return false;
  for (std::size_t i = 0; i < constant->size(); ++i) {
    if (constant->at(i) != 0) return false;
  }
  return true;
}

/// Version 1 may define another order of gates, coupled gates or peepholes, all of which OpenVINO ignores.
/// Such a cell has no one meaning, so it does not fit.
inline Node decode_lstm_cell(Decoding& layer) {
  if (layer.version() != 1) return layer.plain();
  const auto cell = layer.attributes<op::ov::LSTMCell>();
  std::vector<Node> operands = layer.inputs();
  if (operands.size() == 7 && is_all_zeros(operands.back())) operands.pop_back();
  const bool is_plain =
      layer.data().is("weights_format", "fico", "fico") && !layer.data().get("input_forget", false);
  if (!is_plain || operands.size() != 6)
    return layer.decline("with peepholes, coupled gates or another order of gates");
  return cell ? layer.call(*cell, operands) : Node();
}

inline bool encode_lstm_cell(Encoding& out) {
  Layer& layer = out.plain();
  layer.version = out.version({4, 1});
  if (layer.version == 1) layer.set("weights_format", "fico").set("input_forget", false);
  return true;
}

inline Node decode_tensor_iterator(Decoding& layer) {
  using Iterator = op::ov::TensorIterator;
  const PortMap map = layer.port_map();
  if (map.iteration || map.condition) return layer.decline("with an iteration count or a condition");
  const std::vector<Type> declared = layer.body_parameters();
  Iterator iterator{.inputs = std::vector<Iterator::Input>(declared.size())};
  std::vector<Node> operands(1 + declared.size());
  for (const auto& [input, parameter, slicing] : map.inputs) {
    iterator.inputs[parameter].slicing = slicing;
    operands[1 + parameter] = layer.input(input);
    // OpenVINO would infer such a body again.
    const Type given =
        graft::detail::ops::iterated_type(iterator.inputs[parameter], layer.input(input).type());
    if (!compatible(given, declared[parameter]))
      return layer.decline("with a body that is declared for other shapes");
  }
  for (const auto [result, parameter] : map.back_edges) {
    Iterator::Input& input = iterator.inputs[parameter];
    if (input.slicing || input.back_edge)
      return layer.decline("with a back edge to an input that is sliced or has another");
    input.back_edge = result;
  }
  for (const PortMap::Output& output : map.outputs)
    iterator.outputs.push_back({output.result, output.slicing});
  operands[0] = layer.read_body();
  return layer.call(iterator, operands);
}

inline bool encode_tensor_iterator(Encoding& out) {
  const auto& iterator = out.attributes<op::ov::TensorIterator>();
  LayerBody body{*out.operand(0).as<Body>()};
  std::vector<Input> inputs;
  for (std::size_t i = 0; i < iterator.inputs.size(); ++i) {
    const auto& [slicing, back_edge] = iterator.inputs[i];
    inputs.emplace_back(out.operand(1 + i));
    body.port_map.inputs.push_back({i, i, slicing});
    if (back_edge) body.port_map.back_edges.push_back({*back_edge, i});
  }
  for (const auto& [index, slicing] : iterator.outputs) body.port_map.outputs.push_back({index, slicing});
  out.add("TensorIterator", 1, std::move(inputs)).bodies.push_back(std::move(body));
  return true;
}

}  // namespace detail

template <>
inline constexpr Row row<op::ov::RNNCell>{.name = "RNNCell"};
template <>
inline constexpr Row row<op::ov::GRUCell>{.name = "GRUCell", .versions = {3}};
template <>
inline constexpr Row row<op::ov::LSTMCell>{.name = "LSTMCell",
                                           .versions = {1, 4},
                                           .decode = detail::decode_lstm_cell,
                                           .encode = detail::encode_lstm_cell};

template <class Cell>
inline constexpr Row row<op::ov::Sequence<Cell>>{.name = op::ov::Sequence<Cell>::name, .versions = {5}};

template <>
inline constexpr Row row<op::ov::TensorIterator>{.name = "TensorIterator",
                                                 .decode = detail::decode_tensor_iterator,
                                                 .encode = detail::encode_tensor_iterator};

}  // namespace graft::openvino
