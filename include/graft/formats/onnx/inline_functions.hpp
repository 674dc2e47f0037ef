#pragma once

#include <graft/formats/onnx/detail/function_inliner.hpp>

namespace graft::onnx {

/// Replaces each call of a local function by the function's nodes, with its attributes and their defaults
/// filled in, and returns the number of calls replaced. A function is removed once nothing calls it. A call
/// stays if it passes a graph as an attribute or is sharded, if the model's imports would change what the
/// function means, or if the function does not fit its operands. Throws an Error if a function calls itself;
/// the model must then be discarded.
inline std::size_t inline_functions(Model& model) try {
  const auto* source = model.user_data().get<detail::ModelSource>();
  return source != nullptr && !source->functions.empty() ? detail::FunctionInliner(model, *source).run() : 0;
} catch (const protozero::exception&) {
  detail::fail_damaged();
}

}  // namespace graft::onnx
