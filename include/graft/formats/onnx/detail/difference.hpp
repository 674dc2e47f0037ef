#pragma once

#include <climits>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace graft::onnx::detail {

struct Difference {
  enum class Kind : std::uint8_t {
    none,
    required_attribute,
    added_attribute,
    added_operand,
    added_result,
    integers_became_operand,
    element_became_operand,
    float_became_operand,
    floats_became_operand,
    count_became_operand,
    fixed_attribute,
    negative_axis,
    last_axis_only,
    result_count,
    graph_attribute
  };

  Kind kind = Kind::none;
  std::string_view attribute{};
  /// The first opset that agrees with the node type.
  int opset = INT_MAX;
  std::size_t operand = 0;
  std::int64_t value = 0;
  /// The first opset that has a fixed attribute.
  int from = 0;
};

}  // namespace graft::onnx::detail
