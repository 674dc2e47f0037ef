#pragma once

// The rows of the built-in node types.

#include <graft/formats/openvino/rows/activation.hpp>
#include <graft/formats/openvino/rows/blocks.hpp>
#include <graft/formats/openvino/rows/control.hpp>
#include <graft/formats/openvino/rows/convolution.hpp>
#include <graft/formats/openvino/rows/detection.hpp>
#include <graft/formats/openvino/rows/elementwise.hpp>
#include <graft/formats/openvino/rows/indexing.hpp>
#include <graft/formats/openvino/rows/interpolate.hpp>
#include <graft/formats/openvino/rows/linear.hpp>
#include <graft/formats/openvino/rows/movement.hpp>
#include <graft/formats/openvino/rows/normalization.hpp>
#include <graft/formats/openvino/rows/pooling.hpp>
#include <graft/formats/openvino/rows/quantization.hpp>
#include <graft/formats/openvino/rows/recurrent.hpp>
#include <graft/formats/openvino/rows/reduction.hpp>
#include <graft/formats/openvino/rows/shape.hpp>
#include <graft/formats/openvino/rows/slicing.hpp>
#include <graft/formats/openvino/rows/variants.hpp>
