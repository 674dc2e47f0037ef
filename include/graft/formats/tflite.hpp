#pragma once

// The TFLite and Circle file formats. Needs the FlatBuffers headers.

#include <graft/formats/tflite/format.hpp>
#include <graft/formats/tflite/read.hpp>
#include <graft/formats/tflite/row.hpp>
#include <graft/formats/tflite/subgraphs.hpp>
#include <graft/formats/tflite/target.hpp>
#include <graft/formats/tflite/write.hpp>
