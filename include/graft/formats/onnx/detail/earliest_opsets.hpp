#pragma once

// The changes to standard operators up to opset 7, as steps like those of opset_changes.hpp. They are not
// enough to write a valid file, so they serve only to run one.

#include <graft/formats/onnx/detail/opset_changes.hpp>
#include <graft/ir/builder.hpp>
#include <graft/ops/shape.hpp>

namespace graft::onnx::detail {
namespace step {

/// Lines the second operand's axes up with the first's from `axis` on.
inline bool align_second_operand(Draft& node, std::int64_t axis) {
  const Node first = node.operand(0).node, second = node.operand(1).node;
  if (!first || !second || !first.shape().has_rank() || !second.shape().has_rank() || axis < 0) return false;
  const std::int64_t rank = std::ssize(second.shape().dims());
  Extents added;
  for (std::int64_t i = rank; i < std::ssize(first.shape().dims()) - axis; ++i) added.push_back(i);
  if (!added.empty())
    node.set_operand(1, {Builder(second.graph()).call<op::Unsqueeze>(second, Tensor::list(added))});
  return axis <= std::ssize(first.shape().dims()) - rank;
}

inline bool broadcast_axis(Draft& node) {
  const bool is_aligned = !node.has("axis") || node.get<std::int64_t>("broadcast", 0) == 0;
  const auto axis = node.get<std::int64_t>("axis", 0);
  node.take("broadcast");
  node.take("axis");
  return is_aligned || (axis && align_second_operand(node, *axis));
}

/// A list of slopes had one for each channel.
inline bool channel_slopes(Draft& node) {
  const Node slopes = node.operand(1).node;
  if (!slopes || !slopes.shape().has_rank()) return false;
  const bool is_list = slopes.shape().has_rank(1) && !slopes.shape()[0].is(1);
  return !is_list || node.data_type().shape().has_rank(1) || align_second_operand(node, 1);
}

inline bool test_mode(Draft& node) { return node.take("is_test") == AttributeValue(std::int64_t{1}); }

inline bool gemm_broadcast(Draft& node) {
  node.take("broadcast");
  return true;
}

inline bool output_sequence(Draft& node) {
  node.take("output_sequence");
  return true;
}

inline bool concat_axis(Draft& node) {
  if (!node.has("axis")) node.set("axis", std::int64_t{1});
  return true;
}

inline bool reshape(Draft& node) { return to_operand(node, "shape", 1); }

inline bool cast_type(Draft& node) {
  constexpr std::array<std::string_view, 13> names{"FLOAT",  "UINT8",  "INT8",   "UINT16", "INT16",
                                                   "INT32",  "INT64",  "STRING", "BOOL",   "FLOAT16",
                                                   "DOUBLE", "UINT32", "UINT64"};
  const std::ptrdiff_t index =
      std::find(names.begin(), names.end(), node.get<std::string>("to", "").value_or("")) - names.begin();
  if (index < std::ssize(names)) node.set("to", std::int64_t{index + 1});
  return true;
}

inline bool selu_defaults(Draft& node) {
  if (!node.has("alpha")) node.set("alpha", 1.6732F);
  if (!node.has("gamma")) node.set("gamma", 1.0507F);
  return true;
}

inline bool image_scales(Draft& node) {
  const AttributeValue height = node.take("height_scale"), width = node.take("width_scale");
  if (std::holds_alternative<float>(height) && std::holds_alternative<float>(width))
    node.set("scales", std::vector<float>{1, 1, std::get<float>(height), std::get<float>(width)});
  if (node.get<std::string>("mode", "") == "bilinear") node.set("mode", std::string("linear"));
  return node.has("scales");
}

}  // namespace step

inline constexpr OpsetChange earliest_changes[] = {
    {4, "Concat", step::concat_axis},
    {5, "Reshape", step::reshape},
    {6, "Cast", step::cast_type},
    {6, "Selu", step::selu_defaults},
    {7, "Add", step::broadcast_axis},
    {7, "And", step::broadcast_axis},
    {7, "BatchNormalization", step::test_mode},
    {7, "Div", step::broadcast_axis},
    {7, "Dropout", step::test_mode},
    {7, "Equal", step::broadcast_axis},
    {7, "GRU", step::output_sequence},
    {7, "Gemm", step::gemm_broadcast},
    {7, "Greater", step::broadcast_axis},
    {7, "LSTM", step::output_sequence},
    {7, "Less", step::broadcast_axis},
    {7, "Mul", step::broadcast_axis},
    {7, "Or", step::broadcast_axis},
    {7, "PRelu", step::channel_slopes},
    {7, "Pow", step::broadcast_axis},
    {7, "RNN", step::output_sequence},
    {7, "Sub", step::broadcast_axis},
    {7, "Upsample", step::image_scales},
    {7, "Xor", step::broadcast_axis},
};

/// False if the node cannot be carried to `oldest_opset`.
inline bool advance_to_oldest(Draft& node, int from) {
  if (from < oldest_opset) node.take("consumed_inputs");
  return std::all_of(std::begin(earliest_changes), std::end(earliest_changes),
                     [&](const OpsetChange& change) {
                       return change.opset <= from || change.op_type != node.op_type || change.step(node);
                     });
}

}  // namespace graft::onnx::detail
