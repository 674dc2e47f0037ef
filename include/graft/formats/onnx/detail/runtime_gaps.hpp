#pragma once

// Where ONNX Runtime on a CPU lags behind the standard. tests/interop/test_runtime_limits.py holds this
// against the installed one.

#include <graft/formats/onnx/row.hpp>
#include <string_view>

namespace graft::onnx::detail {

inline constexpr std::string_view known_runtime = "ONNX Runtime 1.32";
inline constexpr int runtime_newest_opset = 28;

struct RuntimeGap {
  std::string_view op_type;
  /// The last opset at which it loads.
  int last_opset;
};

/// Bernoulli and Swish have no kernel: the first expands to a RandomUniformLike, and the second expands only
/// in the opset that added it.
inline constexpr RuntimeGap runtime_gaps[] = {
    {"Bernoulli", 21},          {"DequantizeLinear", 27},   {"GlobalLpPool", 21},
    {"MaxRoiPool", 21},         {"Multinomial", 21},        {"Optional", 27},
    {"OptionalGetElement", 27}, {"OptionalHasElement", 27}, {"QuantizeLinear", 27},
    {"RandomNormal", 21},       {"RandomNormalLike", 21},   {"RandomUniform", 21},
    {"RandomUniformLike", 21},  {"RoiAlign", 21},           {"Swish", 24},
};

/// The optimiser, which is on by default, puts a QuantizeLinear after a call that only moves dequantised
/// values. For i8 it then makes one that does not load after this opset.
inline constexpr int last_opset_to_move_dequantized = 20;

/// INT_MAX for an operator that has no gap.
constexpr int last_loading_opset(std::string_view op_type) {
  for (const RuntimeGap& gap : runtime_gaps) {
    if (gap.op_type == op_type) return gap.last_opset;
  }
  return INT_MAX;
}

}  // namespace graft::onnx::detail
