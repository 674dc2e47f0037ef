#pragma once

#include <cstdint>
#include <graft/ir/model.hpp>
#include <string>
#include <vector>

namespace graft {

/// What one call gives, holds and costs. It gains only trailing fields with defaults.
struct LayerSummary {
  Node call;
  /// That of its first result, or else its label.
  std::string name;
  /// As the model's file calls it.
  std::string op;
  /// The elements of its weights: constant operands other than indices and sizes. One that several calls
  /// share counts for the first.
  std::uint64_t parameters = 0;
  /// Those of its convolution or its products of matrices, in one run of its graph.
  double multiply_adds = 0;
  /// False if those depend on a size that is not fixed, which was counted as 1.
  bool is_exact = true;
};

/// The calls of a model in order, a body's before the call that has it.
template <class = void>
std::vector<LayerSummary> summarize_layers(const Model& model);

}  // namespace graft
