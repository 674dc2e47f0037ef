#pragma once

#include <graft/formats/openvino/detail/row_table.hpp>

namespace graft::openvino::detail {

/// The last opset that runtimes of the time of IR version 10 have.
inline constexpr int last_opset_of_version_10 = 7;

inline bool is_kept_layer(Node node) {
  const auto opaque = node.as<op::Opaque>();
  const std::string_view format = opaque ? node.spelling().format : "";
  return opaque && (format.empty() || format == format_name) && opaque->encoded.starts_with("<layer");
}

inline bool is_writable(const Tensor& tensor) {
  return is_writable(tensor.element_type()) && tensor.element_type() != ElementType::string;
}

inline std::optional<int> first_opset(Node node, const RowTable& table, bool allows_several = false) {
  if (node.type().is_quantized()) return std::nullopt;
  if (node.is<op::TupleGetItem>() || is_kept_layer(node)) return 1;
  if (const auto constant = node.as<Constant>())
    return is_writable(*constant) ? std::optional(1) : std::nullopt;
  const std::optional<NodeLayers> encoding = table.encode(node);
  if (!encoding || (!allows_several && !encoding->is_native())) return std::nullopt;
  int opset = 1;
  for (const Layer& layer : encoding->layers()) opset = std::max(opset, layer.version);
  return opset;
}

/// With `allows_several`, it has all that the writer can write, in any number of layers.
inline Target target_for(const RowTable& table, int opset, bool allows_several = false) {
  return Target::of_format(std::string(format_name), opset, [=, &table](const Node& node) {
    return first_opset(node, table, allows_several);
  });
}

}  // namespace graft::openvino::detail
