#include "model_file.hpp"

#include <filesystem>
#include <graft/ir/clone.hpp>

namespace cli {
namespace {

FileFormat format_of(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".onnx") return onnx_files();
  if (extension == ".tflite" || extension == ".circle") return tflite_files();
  if (extension == ".xml") return openvino_files();
  if (std::error_code missing; std::filesystem::is_directory(path, missing))
    throw graft::Error(path, "this is a folder; name the model's file in it");
  throw graft::Error(path,
                     "the extension gives the format, and graft reads .onnx, .tflite, .circle and .xml");
}

}  // namespace

std::string extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension().string();
  for (char& c : extension) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return extension;
}

void require_same_format(const std::string& input, const std::string& output) {
  format_of(input);
  const std::string from = extension_of(input);
  const std::string to = extension_of(output);
  if (to == from || (from == ".tflite" && to == ".circle")) return;
  throw UsageError(output + ": opt does not change a model's format, so the output must end in " + from +
                   (from == ".tflite" ? " or .circle" : ""));
}

graft::Model load(const std::string& path) { return format_of(path).load(path); }

void save(const graft::Model& model, const std::string& path) { format_of(path).save(model, path); }

bool has_signatures(const graft::Model& model) {
  return model.target().format() == "tflite" || model.target().format() == "circle";
}

std::vector<graft::Model> entry_graphs(graft::Model model) {
  std::vector<graft::Model> graphs;
  graphs.push_back(std::move(model));
  if (!has_signatures(graphs[0])) return graphs;
  graft::Model opened = clone(graphs[0]);
  for_each_further_signature(opened, [&] { graphs.push_back(clone(opened)); });
  return graphs;
}

Census census(const graft::Model& model) {
  const std::string& format = model.target().format();
  return (format == "onnx"       ? onnx_files()
          : format == "openvino" ? openvino_files()
                                 : tflite_files())
      .census(model);
}

}  // namespace cli
