#pragma once

#include <cstdint>
#include <string_view>

namespace graft::tflite {

/// Circle is TFLite's layout with more operators and element types.
enum class Format : std::uint8_t { tflite, circle };

/// "tflite" or "circle", which is also the file's extension.
constexpr std::string_view to_string(Format format) { return format == Format::tflite ? "tflite" : "circle"; }

}  // namespace graft::tflite
