#pragma once

#include <filesystem>
#include <graft/formats/onnx/detail/saving.hpp>
#include <graft/formats/onnx/detail/standard_rows.hpp>
#include <map>
#include <string>

namespace graft::onnx {

/// How many nodes there are of each operator. One outside the standard domain is "domain.Name".
using OperatorCounts = std::map<std::string, std::size_t>;

namespace detail {

inline void write_file(const Model& model, const OperatorTable& table,
                       const std::filesystem::path& path) try {
  save(model, table, path);
} catch (const Error& error) {
  if (error.place() == path.string()) throw;
  throw error.within(path.string());
} catch (const protozero::exception&) {
  fail_damaged();
}

inline std::string write_bytes(const Model& model, const OperatorTable& table) try {
  const EncodedModel encoded(model, table, nullptr);
  check_size(encoded, ": write it to a file");
  std::string bytes;
  bytes.reserve(encoded.size());
  encoded.for_each_piece([&](std::string_view piece) { bytes += piece; });
  return bytes;
} catch (const protozero::exception&) {
  fail_damaged();
}

class OperatorCounter {
 public:
  OperatorCounter(const Model& model, const OperatorTable& table)
      : table_(table), dialect_(model, table), calls_(table.size()) {
    count_graph(model.graph());
  }

  OperatorCounts counts() && {
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      const Row& row = *table_[i].row;
      if (calls_[i] != 0) counts_[cat(row.domain, row.domain.empty() ? "" : ".", row.name)] += calls_[i];
    }
    return std::move(counts_);
  }

 private:
  void count_graph(FuncGraph graph) {
    for (NodeData* node : Access::live(graph).nodes) {
      if (node != nullptr) count_node(Access::handle(node));
    }
    for (const OutputRoute route : route_outputs(graph)) {
      if (route == OutputRoute::copied) ++counts_["Identity"];
    }
  }

  void count_node(Node node) {
    if (const auto body = node.as<Body>()) {
      for (std::size_t use = 0; use < body.use_count(); ++use) count_graph(*body);
    } else if (node.is<Constant>()) {
      if (dialect_.is_constant_node(node) && dialect_.is_written(node)) ++counts_["Constant"];
    } else if (const Operator* op = table_.find(node)) {
      ++calls_[op->index];
    } else if (!node.is<Parameter>() && !is_plumbing(node) && !is_initializer_node(node)) {
      ++counts_[operator_name(node)];
    }
  }

  const OperatorTable& table_;
  Dialect dialect_;
  std::vector<std::size_t> calls_;
  OperatorCounts counts_;
};

}  // namespace detail

/// Writes a model at its own opset, whole or not at all; `path` may be the file that it was read from.
/// Weights go to PATH.data if the model came with external data or is over 2 GB. Throws an Error placed at
/// the path.
template <class Ops = op::All>
void write(const Model& model, const std::filesystem::path& path) {
  detail::write_file(model, detail::table_of<Ops>(), path);
}

/// The bytes of a file that holds the model and all its weights.
template <class Ops = op::All>
std::string to_bytes(const Model& model) {
  return detail::write_bytes(model, detail::table_of<Ops>());
}

/// The nodes that `write` would put in the file, those of bodies included.
template <class Ops = op::All>
OperatorCounts count_operators(const Model& model) {
  return detail::OperatorCounter(model, detail::table_of<Ops>()).counts();
}

}  // namespace graft::onnx
