#pragma once

// The shape of an Opaque's result. A runtime has each kernel work that out afresh, so what the file declares
// may be stale or a stand-in, and is no proof even of the rank.

#include <graft/formats/tflite/detail/file.hpp>
#include <graft/ir/node.hpp>

namespace graft::tflite::detail {

/// What a builtin's first result is sure to have, whatever its types and options.
inline Shape certain_shape(std::string_view name, std::span<const Node> operands) {
  if (operands.empty() || !operands[0]) return Shape::unranked();
  const Shape& input = operands[0].shape();
  if (is_among(name, {"DENSIFY", "DEQUANTIZE", "DYNAMIC_UPDATE_SLICE", "LOCAL_RESPONSE_NORMALIZATION",
                      "QUANTIZE", "SOFTMAX", "ZEROS_LIKE"}))
    return input;
  if (is_among(name, {"L2_POOL_2D", "TRANSPOSE_CONV"})) return Shape::of_rank(4);
  if (is_among(name, {"CONV_3D", "CONV_3D_TRANSPOSE"})) return Shape::of_rank(5);
  if (name == "WHERE") return Shape::of_rank(2);
  const bool keeps_rank =
      is_among(name, {"BATCH_TO_SPACE_ND", "BIDIRECTIONAL_SEQUENCE_LSTM", "BIDIRECTIONAL_SEQUENCE_RNN",
                      "CONCATENATION", "MIRROR_PAD", "PAD", "PADV2", "RFFT2D", "SPACE_TO_BATCH_ND",
                      "TRANSPOSE", "UNIDIRECTIONAL_SEQUENCE_LSTM", "UNIDIRECTIONAL_SEQUENCE_RNN"});
  return keeps_rank && input.has_rank() ? Shape::of_rank(input.rank()) : Shape::unranked();
}

/// Whether an operator runs the subgraph, and so decides the shapes of its inputs.
inline bool is_called(const Table& model, std::size_t number) {
  const auto names_it = [&](const Table& options) {
    for (const Field& field : options.schema().fields()) {
      if (!names_subgraphs(field)) continue;
      const std::vector<Bits> called =
          field.is_vector ? options.scalars(field.name) : std::vector{options.scalar(field.name)};
      if (std::count(called.begin(), called.end(), static_cast<Bits>(number)) != 0) return true;
    }
    return false;
  };
  for (const Table& subgraph : model.tables("subgraphs")) {
    for (const Table& operation : subgraph.tables("operators")) {
      for (const char* name : options_fields) {
        if (operation.child(name) != nullptr && names_it(*operation.child(name))) return true;
      }
    }
  }
  return false;
}

}  // namespace graft::tflite::detail
