#pragma once

#include <graft/formats/tflite/detail/graph_reader.hpp>
#include <graft/ir/model.hpp>
#include <unordered_map>

namespace graft::tflite::detail::running {

/// A subgraph as it was read, and a reader for a second look at its Opaques.
class Subgraph {
 public:
  /// `scratch` has the file, and serves all its subgraphs.
  Subgraph(FileSource& scratch, std::size_t subgraph, CustomRows custom_rows)
      : number(scratch.subgraph = subgraph),
        reader(scratch, custom_rows, owner.graph()),
        graph(owner.graph()) {
    scratch.nodes.clear();
    reader.read();
    note_opaques(scratch);
  }

  /// The graph of `model`, with what has been done to it since it was read.
  Subgraph(FileSource& scratch, const Model& model, CustomRows custom_rows)
      : number(scratch.subgraph), reader(scratch, custom_rows, owner.graph()), graph(model.graph()) {
    note_opaques(*model.user_data().get<FileSource>());
  }

  /// The file's operator that an Opaque is.
  std::optional<std::size_t> operator_of(Node node) const { return found(operators_, node); }
  /// The tensor that a node stands for, if operators may write to it.
  std::optional<Bits> mutable_tensor_of(Node node) const { return found(mutable_tensors_, node); }

  /// Owns the graph, if it is read here.
  Model owner;
  std::size_t number;
  GraphReader reader;
  FuncGraph graph;
  bool is_under_way = false;
  /// Why operators stayed Opaque, by their indices.
  std::unordered_map<std::size_t, std::string> first_reasons;

 private:
  template <class T>
  static std::optional<T> found(const std::unordered_map<Node, T>& map, Node node) {
    const auto entry = map.find(node);
    return entry != map.end() ? std::optional(entry->second) : std::nullopt;
  }

  void note_opaques(const FileSource& source) {
    for (const Node node : graph.nodes()) {
      const NodeSource* known = node.is<op::Opaque>() || node.is<Parameter>() ? source.find(node) : nullptr;
      if (known == nullptr) continue;
      if (known->operator_index) {
        operators_[node] = *known->operator_index;
      } else if (!known->tensors.empty() && reader.file_graph().tensor(known->tensors[0]).is_mutable) {
        mutable_tensors_[node] = known->tensors[0];
      }
    }
  }

  std::unordered_map<Node, std::size_t> operators_;
  std::unordered_map<Node, Bits> mutable_tensors_;
};

}  // namespace graft::tflite::detail::running
