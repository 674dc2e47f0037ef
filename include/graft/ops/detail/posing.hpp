#pragma once

#include <graft/ir/detail/edits.hpp>
#include <vector>

namespace graft::detail::ops {

/// A call's operands, some of which pose under another type, so that one node type can infer through another.
class PosingOperands {
 public:
  explicit PosingOperands(Operands operands) : posers_(operands.size()), edges_(operands.size()) {
    for (std::size_t i = 0; i < operands.size(); ++i) edges_[i].value = Access::raw(operands[i]);
  }

  PosingOperands(const PosingOperands&) = delete;
  PosingOperands& operator=(const PosingOperands&) = delete;

  void pose(std::size_t index, Type type) {
    NodeData& poser = posers_.at(index);
    poser.kind = NodeKind::parameter;
    poser.op = &parameter_info;
    poser.op_id = parameter_info.id;
    poser.type = std::move(type);
    edges_[index].value = &poser;
  }

  Operands operands() const { return Operands(edges_); }

 private:
  std::vector<NodeData> posers_;
  std::vector<Edge> edges_;
};

}  // namespace graft::detail::ops
