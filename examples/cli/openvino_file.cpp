#include <graft/formats/openvino.hpp>

#include "model_file.hpp"

cli::FileFormat cli::openvino_files() {
  return {[](const std::string& path) { return graft::openvino::read(path); },
          [](const graft::Model& model, const std::string& path) { graft::openvino::write(model, path); },
          [](const graft::Model& model) { return graft::openvino::count_operators(model); }};
}
