#pragma once

#include <graft/core/type_list.hpp>
#include <graft/formats/tflite/row.hpp>
#include <graft/ir/any_op.hpp>

namespace graft::tflite::detail {

/// A node type of an op set. All is empty unless it has a custom code.
struct CustomRow {
  std::string_view code = {};
  TypeId id{};
  /// Throws unless the node type holds every one of the attributes.
  AnyOp (*make)(std::span<const Attribute>) = nullptr;
};

using CustomRows = std::span<const CustomRow>;

template <class Op>
AnyOp make_custom(std::span<const Attribute> attributes) {
  Op op;
  for (const Attribute& attribute : attributes) {
    if (!set_attribute(op, attribute.name, attribute.value)) graft::detail::fail("it lacks ", attribute.name);
  }
  return op;
}

template <class Op>
constexpr CustomRow custom_row() {
  if constexpr (tflite::row<Op>.name.empty()) {
    return {};
  } else {
    return {tflite::row<Op>.name, type_id<Op>, make_custom<Op>};
  }
}

template <class... Ops>
struct CustomTable {
  static constexpr std::array<CustomRow, sizeof...(Ops)> rows{custom_row<Ops>()...};
};

template <class Ops>
inline constexpr CustomRows custom_rows = Apply<CustomTable, Ops>::rows;

}  // namespace graft::tflite::detail
