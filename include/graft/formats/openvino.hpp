#pragma once

// Reading and writing OpenVINO IR. Needs pugixml, which must be linked.

#include <graft/formats/openvino/read.hpp>
#include <graft/formats/openvino/row.hpp>
#include <graft/formats/openvino/target.hpp>
#include <graft/formats/openvino/write.hpp>
