#pragma once

#include <graft/formats/openvino/detail/source.hpp>
#include <graft/ir/model.hpp>

namespace graft::openvino::detail {

/// Brings what was kept of the file in line with the outputs of `part`, which was cut from `whole`.
inline void restate_interface(Model& part, const Model& whole) {
  const FuncGraph graph = part.graph();
  const auto* old = graph.user_data().get<GraphRecord>();
  if (old == nullptr) return;
  if (std::any_of(old->outputs.begin(), old->outputs.end(),
                  [](const OutputRecord& one) { return one.is_sink; }))
    fail("it has state, which a part of it could not keep");
  GraphRecord record = *old;
  record.outputs.clear();
  const std::vector<std::string>& old_names = whole.graph().output_names();
  for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
    const std::string& name = graph.output_names()[i];
    const Node value = graph.outputs()[i];
    const auto place = std::find(old_names.begin(), old_names.end(), name) - old_names.begin();
    if (place < std::ssize(old->outputs)) {
      record.outputs.push_back(old->outputs[static_cast<std::size_t>(place)]);
      continue;
    }
    OutputRecord& added = record.outputs.emplace_back();
    const ValueRecord* names = ValueRecord::of(value);
    added.port = cat("value ", name);
    added.is_parameter = value.is<Parameter>();
    added.tensor_names =
        names != nullptr && !names->tensor_names.empty() ? names->tensor_names : std::vector{name};
    if (names != nullptr) added.port_notes = names->notes;
  }
  graph.user_data().set(std::move(record));
}

}  // namespace graft::openvino::detail
