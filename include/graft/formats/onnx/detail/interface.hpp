#pragma once

#include <graft/formats/onnx/detail/source.hpp>

namespace graft::onnx::detail {

/// Brings what was kept of the file in line with new inputs and outputs, which it knows by their names.
inline void restate_interface(Model& model) {
  const FuncGraph graph = model.graph();
  const auto* file = model.user_data().get<ModelSource>();
  const auto* old = graph.user_data().get<GraphSource>();
  if (file == nullptr || old == nullptr) return;
  if (!file->training_info.empty()) fail("its training steps need the inputs and outputs that it has");
  GraphSource source = *old;
  // A value's declaration moves with it.
  const auto take = [&](std::vector<Declaration>& list, std::string_view name) {
    const auto has_name = [&](const Declaration& one) { return value_name(one.message) == name; };
    const auto found = std::find_if(list.begin(), list.end(), has_name);
    if (found == list.end()) return Declaration();
    Declaration taken = *found;
    list.erase(found);
    return taken;
  };
  std::vector<Declaration> unused_inputs = std::exchange(source.inputs, {});
  for (const Parameter input : graph.parameters()) {
    Declaration declaration = take(unused_inputs, input.name());
    if (declaration.message.empty() || declaration.is_weight) {
      const std::string_view claim = take(source.value_info, input.name()).message;
      declaration = {.message = input.shape().has_rank() ? "" : claim, .type = input.type()};
    }
    source.inputs.push_back(std::move(declaration));
  }
  std::copy_if(unused_inputs.begin(), unused_inputs.end(), std::back_inserter(source.inputs),
               [](const Declaration& input) { return input.is_weight; });
  source.outputs.clear();
  for (const std::string& name : graph.output_names()) {
    const auto kept = std::find_if(old->outputs.begin(), old->outputs.end(),
                                   [&](std::string_view output) { return value_name(output) == name; });
    source.outputs.push_back(kept != old->outputs.end() ? *kept : take(source.value_info, name).message);
  }
  graph.user_data().set(std::move(source));
  mark_as_changed(model);
}

}  // namespace graft::onnx::detail
