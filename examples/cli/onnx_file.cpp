#include <algorithm>
#include <graft/formats/onnx.hpp>
#include <graft/formats/onnx/runtime_limits.hpp>

#include "model_file.hpp"
#include "opsets.hpp"

namespace {

std::string why_unloadable(const graft::onnx::RuntimeLimits& limits, int opset) {
  std::string text = std::string(limits.runtime) + " will not load the result: ";
  if (opset > limits.newest_opset) text += "it has no opset " + std::to_string(opset) + "; ";
  for (const auto& [name, last_opset] : limits.operators) {
    if (opset > last_opset) text.append("it cannot load ").append(name).append(" at this opset; ");
  }
  return text + "the highest opset that loads is " + std::to_string(limits.highest_opset);
}

}  // namespace

cli::FileFormat cli::onnx_files() {
  return {[](const std::string& path) { return graft::onnx::read(path); },
          [](const graft::Model& model, const std::string& path) { graft::onnx::write(model, path); },
          [](const graft::Model& model) { return graft::onnx::count_operators(model); }};
}

void cli::raise_opset(graft::Model& model, int opset) { graft::onnx::raise_opset(model, opset); }

std::vector<graft::Node> cli::values_to_fold(const graft::Model& model, int opset) {
  return graft::onnx::values_to_fold(model, opset);
}

void cli::heed_runtime_limits(const graft::Model& model, std::optional<int> asked, OptResult& result) {
  const auto advises = [](const PassResult& pass) { return pass.needs_opset != 0; };
  if (model.format().format() != "onnx" ||
      (!asked && std::none_of(result.passes.begin(), result.passes.end(), advises)))
    return;
  const graft::onnx::RuntimeLimits limits = graft::onnx::runtime_limits(model);
  if (asked && *asked > limits.highest_opset) result.warnings.push_back(why_unloadable(limits, *asked));
  std::erase_if(result.passes, [&](const PassResult& pass) {
    return pass.count == 0 && pass.needs_opset > limits.highest_opset;
  });
  for (PassResult& pass : result.passes) {
    if (pass.needs_opset > limits.highest_opset) pass.needs_opset = 0;
  }
}

std::size_t cli::inline_functions(graft::Model& model) { return graft::onnx::inline_functions(model); }

void cli::warn_of_unknown_opset(const graft::Model& model, std::vector<std::string>& warnings) {
  if (graft::onnx::has_known_opset(model)) return;
  warnings.push_back("the model has opset " + std::to_string(model.target().version()) +
                     ", and graft knows " + std::to_string(graft::onnx::oldest_opset) + " to " +
                     std::to_string(graft::onnx::newest_opset) + ", so its operators pass through unchanged");
}
