#include <graft/passes/input_shapes.hpp>

#include "input_options.hpp"

graft::Report cli::set_input_shapes(graft::Model& model, const std::vector<graft::Shape>& shapes) {
  const std::vector<graft::Parameter> inputs = model.graph().parameters();
  std::vector<graft::InputShape> wanted;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    if (shapes[i].has_rank()) wanted.push_back({std::string(inputs[i].name()), shapes[i]});
  }
  return wanted.empty() ? graft::Report() : graft::set_input_shapes(model, wanted);
}

void cli::make_room_for(const std::vector<graft::Shape>& shapes, graft::Model& model) {
  const std::vector<graft::Parameter> inputs = model.graph().parameters();
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    if (equal(inputs[i].shape(), shapes[i]) == graft::Truth::no) return void(set_input_shapes(model, shapes));
  }
}
