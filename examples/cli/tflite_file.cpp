#include <graft/formats/tflite.hpp>

#include "model_file.hpp"

cli::FileFormat cli::tflite_files() {
  return {[](const std::string& path) { return graft::tflite::read(path); },
          [](const graft::Model& model, const std::string& path) { graft::tflite::write(model, path); },
          [](const graft::Model& model) { return graft::tflite::count_operators(model); }};
}

void cli::target_circle(graft::Model& model) {
  model.set_target(graft::tflite::target(graft::tflite::Format::circle));
}
