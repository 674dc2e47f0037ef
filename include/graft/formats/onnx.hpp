#pragma once

// Reading and writing ONNX models. Needs protozero's headers.

#include <graft/formats/onnx/inline_functions.hpp>
#include <graft/formats/onnx/raise_opset.hpp>
#include <graft/formats/onnx/read.hpp>
#include <graft/formats/onnx/row.hpp>
#include <graft/formats/onnx/runtime_limits.hpp>
#include <graft/formats/onnx/target.hpp>
#include <graft/formats/onnx/write.hpp>
