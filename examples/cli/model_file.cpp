#include "model_file.hpp"

#include <cctype>
#include <filesystem>
#include <graft/formats/onnx.hpp>

namespace cli {
namespace {

std::string extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

void require_known_format(const std::string& path) {
  if (extension_of(path) != ".onnx")
    throw graft::Error(path, "the extension gives the format, and graft reads .onnx files");
}

}  // namespace

void require_same_format(const std::string& input, const std::string& output) {
  require_known_format(input);
  if (extension_of(output) != extension_of(input)) {
    throw UsageError(output + ": opt does not change a model's format, so the output must end in " +
                     extension_of(input));
  }
}

graft::Model load(const std::string& path) {
  require_known_format(path);
  return graft::onnx::read(path);
}

void save(const graft::Model& model, const std::string& path) { graft::onnx::write(model, path); }

void raise_opset(graft::Model& model, int opset) { graft::onnx::raise_opset(model, opset); }

Census census(const graft::Model& model) { return graft::onnx::count_operators(model); }

}  // namespace cli
