#pragma once

#include <graft/formats/openvino/encoding.hpp>

namespace graft::openvino::detail {

/// An Encoding as the writer and the Target see it.
class NodeLayers : public Encoding {
 public:
  NodeLayers(Node node, const Row& row, WriteAttributes write_attributes = nullptr)
      : Encoding(node, row, write_attributes) {}

  bool is_native() const { return counts_as_one_ || layers_.size() <= 1; }
  std::vector<Layer>& layers() { return layers_; }
  const std::vector<Layer>& layers() const { return layers_; }

  std::size_t result_count() const {
    return results_.empty() && !layers_.empty() ? layers_.back().outputs.size() : results_.size();
  }

  Input result(std::size_t index) const {
    return results_.empty() ? layers_.back().output(index) : results_.at(index);
  }
};

}  // namespace graft::openvino::detail
