#pragma once

#include <filesystem>
#include <graft/formats/operator_counts.hpp>
#include <graft/ir/model.hpp>
#include <graft/toolkit/extension.hpp>

namespace graft {

class Evaluators;

/// "onnx", "tflite", "circle" or "openvino", as the extension says in any case. Throws an Error placed at the
/// path for any other.
template <class = void>
std::string_view format_of(const std::filesystem::path& path);

/// Reads a model of any format. Its weights stay in the mapped file. Throws an Error placed at the path.
template <class = void>
Model load(const std::filesystem::path& path, Extension extension = {});

/// The same from the bytes of an ONNX, TFLite or Circle file, which `owner` keeps alive. The model cannot
/// have weights in other files.
template <class = void>
Model load(std::span<const std::byte> bytes, std::shared_ptr<const void> owner, Extension extension = {});

/// The bytes of a file of the model's own format. Throws an Error for OpenVINO IR, which
/// takes two files, and for an ONNX model over 2 GB.
template <class = void>
std::vector<std::byte> to_bytes(const Model& model, Extension extension = {});

/// Writes a model in the format of the path, whole or not at all. Throws an Error placed at the path.
template <class = void>
void save(const Model& model, const std::filesystem::path& path, Extension extension = {});

/// The operators that a file of the model's own format would have, under the names that it gives them.
template <class = void>
OperatorCounts count_saved_operators(const Model& model, Extension extension = {});

/// Those of the built-in node types and of the extension's, as for `SessionOptions::evaluators`.
template <class = void>
const Evaluators& evaluators_of(Extension extension);

}  // namespace graft
