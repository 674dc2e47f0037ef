#pragma once

#include <graft/formats/onnx/detail/erased_row.hpp>
#include <graft/formats/openvino/detail/row_table.hpp>
#include <graft/formats/tflite/detail/custom_rows.hpp>
#include <graft/toolkit/detail/pass_group.hpp>

namespace graft::detail::toolkit {

/// The tables of a user's own types, which are joined with the built-in ones at run time.
struct ExtensionParts {
  std::span<const onnx::detail::ErasedRow> onnx_rows = {};
  std::span<const openvino::detail::ErasedRow> openvino_rows = {};
  tflite::detail::CustomRows tflite_rows = {};
  const Evaluators* evaluators = nullptr;
  PassGroup passes = {};
};

}  // namespace graft::detail::toolkit
