#pragma once

#include <graft/ir/input_names.hpp>
#include <graft/ir/model.hpp>
#include <string>
#include <vector>

namespace graft {

/// The part of a model that computes the values named `outputs`, or without any its own outputs. The values
/// named `inputs` become its first inputs, and those of its own that are still needed follow. ONNX's local
/// functions are inlined first. Throws an Error for a name that the main graph lacks, and for a model with
/// state or training steps.
template <class = void>
[[nodiscard]] Model cut(const Model& model, const std::vector<std::string>& inputs,
                        const std::vector<std::string>& outputs);

/// Lets a model take inputs of these shapes. Only if they contradict sizes that it has fixed does it change,
/// as by `set_input_shapes`.
template <class = void>
void make_room_for(Model& model, const std::vector<InputShape>& shapes);

}  // namespace graft
