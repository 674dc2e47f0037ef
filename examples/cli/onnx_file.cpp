#include <graft/formats/onnx.hpp>

#include "model_file.hpp"

cli::FileFormat cli::onnx_files() {
  return {[](const std::string& path) { return graft::onnx::read(path); },
          [](const graft::Model& model, const std::string& path) { graft::onnx::write(model, path); },
          [](const graft::Model& model) { return graft::onnx::count_operators(model); }};
}

void cli::raise_opset(graft::Model& model, int opset) { graft::onnx::raise_opset(model, opset); }
