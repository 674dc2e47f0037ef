#pragma once

// The rows of the built-in node types.

#include <graft/formats/openvino/detail/rows/activation.hpp>
#include <graft/formats/openvino/detail/rows/blocks.hpp>
#include <graft/formats/openvino/detail/rows/control.hpp>
#include <graft/formats/openvino/detail/rows/convolution.hpp>
#include <graft/formats/openvino/detail/rows/detection.hpp>
#include <graft/formats/openvino/detail/rows/elementwise.hpp>
#include <graft/formats/openvino/detail/rows/gather.hpp>
#include <graft/formats/openvino/detail/rows/indexing.hpp>
#include <graft/formats/openvino/detail/rows/interpolate.hpp>
#include <graft/formats/openvino/detail/rows/linear.hpp>
#include <graft/formats/openvino/detail/rows/movement.hpp>
#include <graft/formats/openvino/detail/rows/normalization.hpp>
#include <graft/formats/openvino/detail/rows/pooling.hpp>
#include <graft/formats/openvino/detail/rows/quantization.hpp>
#include <graft/formats/openvino/detail/rows/recurrent.hpp>
#include <graft/formats/openvino/detail/rows/reduction.hpp>
#include <graft/formats/openvino/detail/rows/shape.hpp>
#include <graft/formats/openvino/detail/rows/slicing.hpp>
#include <graft/formats/openvino/detail/rows/variants.hpp>
