#include <graft/formats/onnx.hpp>

#include "model_file.hpp"

cli::FileFormat cli::onnx_files() {
  return {[](const std::string& path) { return graft::onnx::read(path); },
          [](const graft::Model& model, const std::string& path) { graft::onnx::write(model, path); },
          [](const graft::Model& model) { return graft::onnx::count_operators(model); }};
}

void cli::raise_opset(graft::Model& model, int opset) { graft::onnx::raise_opset(model, opset); }

std::size_t cli::inline_functions(graft::Model& model) { return graft::onnx::inline_functions(model); }

void cli::warn_of_unknown_opset(const graft::Model& model, std::vector<std::string>& warnings) {
  if (graft::onnx::has_known_opset(model)) return;
  warnings.push_back("the model has opset " + std::to_string(model.target().version()) +
                     ", and graft knows " + std::to_string(graft::onnx::oldest_opset) + " to " +
                     std::to_string(graft::onnx::newest_opset) + ", so its operators pass through unchanged");
}
