#pragma once

// How a node type appears in OpenVINO IR.

#include <graft/formats/openvino/decoding.hpp>
#include <graft/formats/openvino/encoding.hpp>
#include <graft/formats/openvino/row_description.hpp>

namespace graft::openvino {

/// Specialise this to give a node type a row:
///
///     template <>
///     inline constexpr graft::openvino::Row graft::openvino::row<Scale>{
///         .name = "Scale", .domain = "acme"};
template <class Op>
inline constexpr Row row = Row{};

}  // namespace graft::openvino
