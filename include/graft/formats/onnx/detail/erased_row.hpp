#pragma once

#include <array>
#include <graft/formats/onnx/row.hpp>
#include <graft/ir/op_info.hpp>

namespace graft::onnx::detail {

/// What the template contributes for each node type.
struct ErasedRow {
  const OpInfo* info = nullptr;
  const Row* row = nullptr;
  /// Both are null for a type without attributes.
  void (*construct)(void* place) = nullptr;
  bool (*set)(void* op, std::string_view name, const AttributeValue& value) = nullptr;
};

template <class Op>
constexpr ErasedRow erased_row() {
  if constexpr (row<Op>.name.empty()) {
    return {};
  } else if constexpr (std::is_empty_v<Op>) {
    return {&op_info<Op>, &row<Op>};
  } else {
    return {&op_info<Op>, &row<Op>, [](void* place) { new (place) Op(); },
            [](void* op, std::string_view name, const AttributeValue& value) {
              return set_attribute(*static_cast<Op*>(op), name, value);
            }};
  }
}

template <class... Ops>
struct ErasedRows {
  static constexpr std::array<ErasedRow, sizeof...(Ops)> rows{erased_row<Ops>()...};
};

}  // namespace graft::onnx::detail
