#pragma once

#include <cstdint>
#include <graft/ops/ov/tensor_iterator.hpp>
#include <optional>
#include <vector>

namespace graft::openvino {

/// How a layer is wired to one of its bodies. Parameters and results are counted in the body's own order.
struct PortMap {
  using Slicing = op::ov::TensorIterator::Slicing;

  /// The layer's input number `input` feeds a parameter.
  struct Input {
    std::size_t input = 0;
    std::size_t parameter = 0;
    std::optional<Slicing> slicing = {};
  };

  /// Without slicing, the last iteration's value.
  struct Output {
    std::size_t result = 0;
    std::optional<Slicing> slicing = {};
    /// For writing only: the result lacks the axis that is sliced, and gets it from an Unsqueeze.
    bool is_stacked = false;
  };

  /// A result feeds a parameter in the next iteration.
  struct BackEdge {
    std::size_t result = 0;
    std::size_t parameter = 0;
  };

  std::vector<Input> inputs = {};
  /// One for each of the layer's outputs, in their order.
  std::vector<Output> outputs = {};
  std::vector<BackEdge> back_edges = {};
  /// A Loop's parameter that counts iterations, and its result that says whether to go on.
  std::optional<std::size_t> iteration = {};
  std::optional<std::size_t> condition = {};
};

}  // namespace graft::openvino
