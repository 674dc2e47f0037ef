#pragma once

// What `--opset` needs beyond raising. It is defined in onnx_file.cpp.

#include <graft/ir/model.hpp>
#include <optional>
#include <vector>

#include "commands.hpp"

namespace cli {

/// The computed values that must be constants before an ONNX model can be raised to this opset.
std::vector<graft::Node> values_to_fold(const graft::Model& model, int opset);

/// Warns if ONNX Runtime is known not to load the model at the opset that was `asked` for, and takes back
/// advice to go to any such opset. It does nothing for other formats.
void heed_runtime_limits(const graft::Model& model, std::optional<int> asked, OptResult& result);

}  // namespace cli
