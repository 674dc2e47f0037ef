#pragma once

#include <graft/eval.hpp>
#include <graft/testing.hpp>

#include "support/graphs.hpp"

namespace graft::test {

inline Tensor ramp(const Extents& extents) {
  return Tensor::generate<float>(extents, [](std::span<float> out) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = static_cast<float>(i * 7 % 11) / 11 - 0.4F;
  });
}

inline int calls_of(const Model& model, std::string_view type) {
  int count = 0;
  for_each_node(model.graph(), [&](Node node) { count += node.op().name == type ? 1 : 0; });
  return count;
}

inline void require_same_results(const Model& before, const Model& after,
                                 const Evaluators& evaluators = standard_evaluators()) {
  verify(after);
  const testing::Comparison comparison = testing::compare(before, after, evaluators);
  REQUIRE_MESSAGE(comparison.verdict == testing::Verdict::same, comparison.message);
}

}  // namespace graft::test
