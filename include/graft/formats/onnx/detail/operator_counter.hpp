#pragma once

#include <graft/formats/onnx/detail/dialect.hpp>
#include <graft/formats/operator_counts.hpp>

namespace graft::onnx::detail {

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

}  // namespace graft::onnx::detail
