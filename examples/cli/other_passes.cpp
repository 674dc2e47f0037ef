#include <graft/passes.hpp>

#include "pass_group.hpp"

std::vector<cli::PassGroup> cli::other_groups() {
  using namespace graft::passes;
  return {group_of<graft::Fixpoint<graft::Apply<graft::Pipeline, OnRequest>>>(),
          group_of<graft::Apply<graft::GraphRewrite, Catalogue>>(),
          group_of<CommonOptimizations>("CommonOptimizations", "The catalogue's fusions and foldings"),
          group_of<Decompositions>("Decompositions", "Takes compound operators apart"),
          group_of<OpsetDowngrades>("OpsetDowngrades", "nGraph's conversions towards OpenVINO's opset 1"),
          group_of<QuantizationCleanup>("QuantizationCleanup", "Moves what it can into FakeQuantize"),
          group_of<SmartReshape>("SmartReshape", "Loosens the sizes that a graph has built in")};
}
