#pragma once

#include <graft/formats/onnx/detail/function_inliner.hpp>

namespace graft::onnx {

/// Puts the nodes of each model-local function in place of its calls, with their attributes bound, and gives
/// the number of calls. The definitions go once nothing calls them. A call stays if it passes a graph or is
/// sharded, if the function's imports would change its meaning, or if its nodes do not fit the operands.
/// Throws if a function calls itself; the model must then be discarded.
inline std::size_t inline_functions(Model& model) try {
  const auto* source = model.user_data().get<detail::ModelSource>();
  return source != nullptr && !source->functions.empty() ? detail::FunctionInliner(model, *source).run() : 0;
} catch (const protozero::exception&) {
  detail::fail_damaged();
}

}  // namespace graft::onnx
