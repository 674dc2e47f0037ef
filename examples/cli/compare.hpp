#pragma once

// Comparing two models, for `graft compare` and `graft opt --check`.

#include <graft/ir/model.hpp>
#include <graft/testing/comparison.hpp>

#include "commands.hpp"

namespace cli {

/// On the fast GEMM, with progress on a terminal. Only the models' graphs, and no further signature.
graft::testing::Comparison compare_graphs(const graft::Model& first, const graft::Model& second,
                                          graft::testing::CompareOptions options);

/// Each graph with its like in the other file, up to the first that differs. The inputs and shapes in
/// `options` are for the first graph.
CompareResult compare_files(const std::vector<graft::Model>& first, const std::vector<graft::Model>& second,
                            graft::testing::CompareOptions options);

}  // namespace cli
