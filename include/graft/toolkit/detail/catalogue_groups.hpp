#pragma once

#include <graft/legalize/detail/sequences/expansion.hpp>
#include <graft/legalize/expand_operators.hpp>
#include <graft/passes.hpp>
#include <graft/passes/input_shapes.hpp>
#include <graft/toolkit/detail/pass_group.hpp>

namespace graft::detail::toolkit {

template <class Step>
PassGroup pipeline_group(std::string_view name, std::string_view description) {
  return {name, description, passes_in<Step>(false), run_group<Step>};
}

template <class>
std::vector<PassGroup> catalogue_groups() {
  using namespace passes;
  return {
      group_of<Fixpoint<Apply<Pipeline, OnRequest>>>(),
      group_of<GraphRewrite<legal::ExpandOperators>>(),
      group_of<Apply<GraphRewrite, Catalogue>>(),
      pipeline_group<CommonOptimizations>("CommonOptimizations", "The catalogue's fusions and foldings"),
      pipeline_group<Decompositions>("Decompositions", "Takes compound operators apart"),
      pipeline_group<OpsetDowngrades>("OpsetDowngrades", "nGraph's conversions towards OpenVINO's opset 1"),
      pipeline_group<QuantizationCleanup>("QuantizationCleanup", "Moves what it can into FakeQuantize"),
      pipeline_group<SmartReshape>("SmartReshape", "Loosens the sizes that a graph has built in")};
}

template <class>
Report reshape_inputs(Model& model, const std::vector<InputShape>& shapes) {
  return shapes.empty() ? Report() : set_input_shapes(model, shapes);
}

template <class>
bool expand_for_evaluation(Model& model) {
  model.set_target({});
  GraphRewrite<legal::ExpandOperators> expansion;
  const bool has_changed = expansion.run(model).changed();
  if (!legal::detail::expand_sequences(model)) return has_changed;
  expansion.run(model);
  return true;
}

}  // namespace graft::detail::toolkit
