#pragma once

// All that depends on a model's file format.

#include <functional>
#include <graft/ir/model.hpp>
#include <string>

#include "commands.hpp"

namespace cli {

/// What the command needs of a format. Each has a source file of its own, since each is slow to compile.
struct FileFormat {
  graft::Model (*load)(const std::string& path);
  void (*save)(const graft::Model& model, const std::string& path);
  Census (*census)(const graft::Model& model);
};

FileFormat onnx_files();
/// Circle too.
FileFormat tflite_files();
FileFormat openvino_files();

/// Throws a UsageError unless `output` names a file of `input`'s format, or TFLite is to become Circle.
void require_same_format(const std::string& input, const std::string& output);

/// Whether it is TFLite or Circle.
bool has_signatures(const graft::Model& model);

graft::Model load(const std::string& path);
void save(const graft::Model& model, const std::string& path);
/// These three are for ONNX alone.
void raise_opset(graft::Model& model, int opset);
/// Gives the number of calls.
std::size_t inline_functions(graft::Model& model);
void warn_of_unknown_opset(const graft::Model& model, std::vector<std::string>& warnings);
/// Lets passes make the operators that only Circle has.
void target_circle(graft::Model& model);
/// Makes each further subgraph that has a signature the graph of a TFLite or Circle model, and calls
/// `action`.
void for_each_further_signature(graft::Model& model, const std::function<void()>& action);

/// The model, and then one for each further signature.
std::vector<graft::Model> entry_graphs(graft::Model model);

/// The nodes that the saved file would have.
Census census(const graft::Model& model);

/// `action()`, with any error placed in the file.
decltype(auto) in_file(const std::string& path, const auto& action) {
  try {
    return action();
  } catch (const graft::Error& error) {
    throw error.within(path);
  }
}

}  // namespace cli
