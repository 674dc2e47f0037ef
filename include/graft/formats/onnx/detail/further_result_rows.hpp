#pragma once

// The rows of the operators' forms with further results. Each is read only where its usual namesake is not.

#include <graft/formats/onnx/detail/histories.hpp>
#include <graft/ops/further_results.hpp>

namespace graft::onnx {
namespace detail {

inline bool needs_every_output(Node /*call*/, std::size_t /*index*/) { return true; }

}  // namespace detail

template <>
inline constexpr Row row<op::LayerNormalizationWithStatistics>{
    .name = "LayerNormalization", .since = 17, .outputs = {2, 3}, .types = detail::types::bfloat(17)};
template <>
inline constexpr Row row<op::MaxPoolWithIndices>{
    .name = "MaxPool",
    .since = 8,
    .outputs = {2},
    .types = detail::types::max_poolable,
    .differences = {required_attribute("kernel_shape"), added_attribute("ceil_mode", 10),
                    added_attribute("dilations", 10)}};
template <>
inline constexpr Row row<op::TrainingBatchNormalization>{
    .name = "BatchNormalization",
    .since = 14,
    .outputs = {3},
    .types = detail::types::bfloat(14),
    .differences = {required_attribute("training_mode")}};
template <>
inline constexpr Row row<op::TrainingBatchNormalization7>{
    .name = "BatchNormalization",
    .since = 7,
    .until = 13,
    .outputs = {2, 5},
    .differences = {fixed_attribute("spatial", 1, 1, 9)},
    .needs_output = detail::needs_every_output};
template <>
inline constexpr Row row<op::Dropout7>{.name = "Dropout", .since = 7, .until = 9, .outputs = {2}};

}  // namespace graft::onnx
