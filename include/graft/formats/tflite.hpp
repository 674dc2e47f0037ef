#pragma once

// The TFLite and Circle file formats. Needs the FlatBuffers headers.

#include <graft/formats/tflite/detail/read_file.hpp>
#include <graft/formats/tflite/detail/write_file.hpp>
#include <graft/formats/tflite/format.hpp>
