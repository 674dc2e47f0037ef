#pragma once

// Layers that move blocks of elements from one axis to another.

#include <graft/formats/openvino/row.hpp>
#include <graft/ops/ov/blocks.hpp>

namespace graft::openvino {

template <>
inline constexpr Row row<op::ov::SpaceToBatch>{.name = "SpaceToBatch", .versions = {2}};

template <>
inline constexpr Row row<op::ov::BatchToSpace>{.name = "BatchToSpace", .versions = {2}};

template <>
inline constexpr Row row<op::ov::DepthToSpace>{.name = "DepthToSpace", .decode = [](Decoding& in) {
                                                 return in.input(0).shape().has_rank(4) ? Node() : in.plain();
                                               }};

template <>
inline constexpr Row row<op::ov::SpaceToDepth>{.name = "SpaceToDepth", .decode = [](Decoding& in) {
                                                 const bool is_common =
                                                     in.input(0).shape().has_rank(4) &&
                                                     in.data().is("mode", "blocks_first", "blocks_first");
                                                 return is_common ? Node() : in.plain();
                                               }};

/// Some releases write it as a layer of opset 1, and others of opset 3.
template <>
inline constexpr Row row<op::ov::ShuffleChannels>{.name = "ShuffleChannels", .versions = {1, 3}};

}  // namespace graft::openvino
