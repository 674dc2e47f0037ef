#pragma once

// What a model remembers of its file, so that whatever no pass has touched is written as it was read.

#include <filesystem>
#include <graft/formats/tflite/detail/file.hpp>
#include <graft/ir/any_op.hpp>
#include <optional>

namespace graft::tflite::detail {

inline constexpr Bits no_tensor = -1;

/// Where an operand of a node comes from: a place among its operator's inputs, or a constant that the reader
/// made. With neither, it only orders the node after another.
struct OperandSource {
  std::optional<std::size_t> place;
  Tensor made;

  OperandSource() = default;
  OperandSource(std::size_t input_place) : place(input_place) {}
  OperandSource(Tensor constant) : made(std::move(constant)) {}
};

/// One node as it was read.
struct NodeSource {
  AnyOp op = {};
  Tensor constant = {};
  Type type = {};
  /// The tensor of each result. It is `no_tensor` for one that a fused activation or a variable stands for.
  std::vector<Bits> tensors = {};
  std::optional<std::size_t> operator_index = {};
  std::vector<OperandSource> operands = {};
  /// The type of operand 0, if the operator's other inputs hold sizes that suit only that.
  std::optional<Type> fitted_to = {};

  /// Whether the node still does the same to its operands, which may be others by now.
  bool describes(Node node) const {
    if (const auto value = node.as<Constant>()) return *value == constant && node.type() == type;
    if (node.kind() != NodeKind::call) return !op && !constant && !tensors.empty();
    if (!op || op.info().id != node.op().id || node.inputs().size() != operands.size()) return false;
    if (fitted_to && !compatible(*fitted_to, node.input(0).type())) return false;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const auto operand = node.input(i).as<Constant>();
      if (operands[i].made && !(operand && *operand == operands[i].made)) return false;
    }
    if (const auto opaque = node.as<op::Opaque>(); opaque && opaque->encoded != op.as<op::Opaque>()->encoded)
      return false;
    return op.attributes() == node.attributes();
  }
};

/// It is shared by a model and its clones.
struct FileSource {
  File file;
  /// Where it was read from, made absolute. Empty for bytes in memory.
  std::filesystem::path path = {};
  /// Which of its subgraphs the model's graph is.
  std::size_t subgraph = 0;
  /// By node id, which copies remember.
  std::vector<NodeSource> nodes = {};
  /// Tensors of the subgraph that stay although no node stands for them.
  std::vector<Bits> loose_tensors = {};

  /// The tensors of the graph's outputs: those that the subgraph lists, and then any that only a signature
  /// does.
  std::vector<Bits> output_tensors() const {
    const Table& table = file.model.tables("subgraphs")[subgraph];
    std::vector<Bits> outputs = table.scalars("outputs");
    for (const Table& signature : file.model.tables("signature_defs")) {
      if (signature.scalar("subgraph_index") != static_cast<Bits>(subgraph)) continue;
      for (const Table& entry : signature.tables("outputs")) {
        const Bits index = entry.scalar("tensor_index");
        if (index < std::ssize(table.tables("tensors")) &&
            std::count(outputs.begin(), outputs.end(), index) == 0)
          outputs.push_back(index);
      }
    }
    return outputs;
  }

  /// Null for a node that a pass made.
  const NodeSource* find(Node node) const {
    const std::size_t id = node.id_through_copies();
    return id < nodes.size() && nodes[id].describes(node) ? &nodes[id] : nullptr;
  }
};

/// The domain of the Opaque nodes that are no operator: a tensor that is no plain constant, and the end of
/// the chain of stateful operators.
inline constexpr std::string_view plumbing_domain = "tflite";
inline constexpr std::string_view state_name = "state";

inline bool is_state_output(Node node) {
  const auto opaque = node.as<op::Opaque>();
  return opaque && opaque->domain == plumbing_domain && opaque->op_type == state_name;
}

/// The tensors that hold a tensor's scales and zero points, by the fields of its quantisation details.
inline constexpr std::string_view scale_tensor_fields[] = {"scales", "zero_points"};

/// Null unless the tensor's quantisation refers to other tensors.
inline const Table* details_with_tensors(const Table& tensor) {
  const Table* parameters = tensor.child("quantization");
  const Table* details = parameters != nullptr ? parameters->child("details") : nullptr;
  return details != nullptr && details->schema().fields().front().name == "scales" ? details : nullptr;
}

}  // namespace graft::tflite::detail
