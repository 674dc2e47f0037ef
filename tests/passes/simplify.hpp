#pragma once

#include <graft/ops.hpp>
#include <graft/rewrite/pass_config.hpp>
#include <graft/rewrite/report.hpp>
#include <string>

#include "support/graphs.hpp"

namespace graft::test {

/// Runs `passes::Simplify`, which is compiled once for the suite.
Report simplify(Model& model, const PassConfig& config = {});

/// Simplifies, checks that the results are as before, and gives the calls left, in order: "Conv Relu".
std::string simplified(Model& model);

/// Ends the graph at `result` first.
inline std::string simplified(Sketch& g, Node result) { return simplified(g.end(result)); }

/// Values in [0.5, 1.5), or times `scale`, that differ from call to call.
Tensor weights(const Extents& extents, float scale = 1, ElementType type = ElementType::f32);

}  // namespace graft::test
