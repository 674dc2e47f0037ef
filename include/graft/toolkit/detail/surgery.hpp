#pragma once

#include <graft/formats/onnx/detail/interface.hpp>
#include <graft/formats/onnx/inline_functions.hpp>
#include <graft/formats/openvino/detail/interface.hpp>
#include <graft/formats/tflite/detail/interface.hpp>
#include <graft/ir/detail/cutter.hpp>
#include <graft/toolkit/detail/pass_group.hpp>
#include <graft/toolkit/surgery.hpp>

namespace graft {

template <class>
Model cut(const Model& model, const std::vector<std::string>& inputs,
          const std::vector<std::string>& outputs) try {
  Model inlined = clone(model);
  onnx::inline_functions(inlined);
  Model part = detail::ir::Cutter(inlined, inputs, outputs).part();
  onnx::detail::restate_interface(part);
  openvino::detail::restate_interface(part, model);
  tflite::detail::restate_interface(part, model);
  return part;
} catch (const Error& error) {
  throw error.within("the model cannot be cut");
}

template <class>
void make_room_for(Model& model, const std::vector<InputShape>& shapes) {
  const auto fits = [&](const InputShape& wanted) {
    const Parameter input = find_input(model.graph(), wanted.name);
    return input && equal(input.shape(), wanted.shape) != Truth::no;
  };
  if (!std::all_of(shapes.begin(), shapes.end(), fits)) detail::toolkit::reshape_inputs(model, shapes);
}

}  // namespace graft
