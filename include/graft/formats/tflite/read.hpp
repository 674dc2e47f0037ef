#pragma once

#include <filesystem>
#include <graft/core/mapped_file.hpp>
#include <graft/formats/tflite/detail/graph_reader.hpp>
#include <graft/formats/tflite/detail/read_file.hpp>
#include <graft/formats/tflite/detail/running/replay.hpp>
#include <graft/formats/tflite/target.hpp>
#include <graft/ir/detail/running_form.hpp>
#include <graft/ir/model.hpp>

namespace graft::tflite {
namespace detail {

inline Model model_of(FileSource source, CustomRows custom_rows) {
  Model model;
  GraphReader(source, custom_rows, model.graph()).read();
  model.set_target(make_target(source.file.format, custom_rows));
  const std::vector<Node> nodes = model.graph().nodes();
  if (why_frozen(source.file.model).empty() &&
      std::any_of(nodes.begin(), nodes.end(), [](Node node) { return node.is<op::Opaque>(); })) {
    model.user_data().set(graft::detail::ir::RunningForm{
        [=](Model& copy) { return running::Replay::adopt(copy, custom_rows); }});
  }
  model.user_data().set(std::move(source));
  return model;
}

inline Model read_model(const Bytes& bytes, CustomRows custom_rows) {
  return model_of({read_file(bytes)}, custom_rows);
}

inline Model read_model(const std::filesystem::path& path, CustomRows custom_rows) {
  const MappedFile file(path);
  try {
    return model_of({read_file({file.text(), file.owner()}), absolute(path)}, custom_rows);
  } catch (const Error& error) {
    throw error.within(path.string());
  }
}

}  // namespace detail

/// Verifies and reads a TFLite or Circle model, whose weights stay in the mapped file. The graph is the first
/// subgraph. A node type in `Ops` that has a `row` is read from its custom operator. Throws an Error that
/// names the file.
///
/// Most operators become the node types that ONNX uses. These do not, or have another name there:
///
/// - Convolutions, pools, DEPTH_TO_SPACE and SPACE_TO_DEPTH are ChannelsLastConv and its relatives, and
///   FULLY_CONNECTED is FullyConnected.
/// - RELU6, RELU_N1_TO_1 and RELU_0_TO_1 are Clip, SQUARE is Pow, FILL and BROADCAST_TO are Expand, and
///   REVERSE_V2 is Slice. The custom operator Erf is Erf.
/// - PACK, UNPACK, NOT_EQUAL, RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR have types in `op::tflite`.
/// - INSTANCE_NORM is `circle::InstanceNorm`, or InstanceNormalization at rank 3. RMS_NORM is
///   RMSNormalization, and ROPE is `circle::RoPE`.
/// - A fused activation is a Relu or a Clip of its own, for which `is_fused` holds.
/// - An operator on quantised tensors is a Quantized, which holds the node type for floats. The tensors'
///   types have a Quantization, so rules for floats and integers do not match them.
///
/// All else is an `op::Opaque`: control flow, other custom operators, recurrent layers, operators on strings
/// or on sparse or 4-bit weights, a SOFTMAX whose beta is not 1, a TRANSPOSE, PAD, SLICE or TRANSPOSE_CONV
/// whose sizes are computed, and an operator with a fused TANH, which LiteRT ignores or refuses. The shape
/// that the file declares for an Opaque's result is not trusted, because LiteRT has each kernel work it out
/// again.
///
/// A -1 in the `shape_signature` of the input `image` is a symbol such as `image_0`. Operators that use a
/// variable or a resource, or that have only effects, are kept in order: each takes the one before as its
/// last operand, and the graph gets a last output `(state)`, which is not written.
template <class Ops = op::All>
Model read(const std::filesystem::path& path) {
  return detail::read_model(path, detail::custom_rows<Ops>);
}

/// The same from `bytes`, which `owner` keeps alive.
template <class Ops = op::All>
Model read(std::span<const std::byte> bytes, std::shared_ptr<const void> owner) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return detail::read_model(detail::Bytes{text, std::move(owner)}, detail::custom_rows<Ops>);
}

}  // namespace graft::tflite
