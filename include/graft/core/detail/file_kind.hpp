#pragma once

// Saying what a file is, when it is not what was asked for.

#include <algorithm>
#include <graft/core/error.hpp>
#include <string>
#include <string_view>

namespace graft::detail {

inline constexpr std::string_view onnx_kind = "an ONNX model";
inline constexpr std::string_view tflite_kind = "a TFLite or Circle model";
inline constexpr std::string_view openvino_kind = "OpenVINO IR";
inline constexpr std::string_view npy_kind = "a .npy file";

/// What a clone or a download leaves in place of a file that it did not get. Empty for anything else.
inline std::string_view stand_in_kind(std::string_view bytes) {
  if (bytes.starts_with("version https://git-lfs"))
    return "a Git LFS pointer; fetch the real file with 'git lfs pull'";
  const std::string_view start = bytes.substr(0, 256);
  const std::string markup =
      lower_case(start.substr(std::min(start.find_first_not_of(" \t\r\n\xef\xbb\xbf"), start.size())));
  if (markup.starts_with("<!doctype html") || markup.starts_with("<html"))
    return "an HTML page, such as a failed download leaves";
  return {};
}

/// Empty unless the first bytes give it away.
inline std::string_view kind_of_file(std::string_view bytes) {
  if (bytes.size() < 4) return {};
  if (bytes[3] == '\0' && (bytes.substr(4, 4) == "TFL3" || bytes.substr(4, 4) == "CIR0")) return tflite_kind;
  // The IR version, and then the producer's name or the graph.
  if (bytes[0] == '\x08' && bytes[1] != '\0' && (bytes[2] == '\x12' || bytes[2] == '\x3a')) return onnx_kind;
  if (bytes[0] == '<' && bytes.substr(0, 64).find("<net ") != std::string_view::npos) return openvino_kind;
  if (bytes.starts_with("\x93NUMPY")) return npy_kind;
  if (bytes.starts_with("PK\3\4")) return "a zip archive, as .npz, .pt and .xlsx files are";
  if (bytes.starts_with("\x1f\x8b")) return "a gzip archive";
  if (bytes.starts_with("\x89HDF")) return "an HDF5 file";
  return stand_in_kind(bytes);
}

/// "not an ONNX model: it is a gzip archive". Empty if the bytes may be what is `wanted`.
inline std::string wrong_kind(std::string_view bytes, std::string_view wanted) {
  const std::string_view kind = kind_of_file(bytes);
  return kind.empty() || kind == wanted ? "" : cat("not ", wanted, ": it is ", kind);
}

/// Throws unless the bytes may be what is `wanted`.
inline void check_kind(std::string_view bytes, std::string_view wanted) {
  if (bytes.empty()) fail("the file is empty");
  if (const std::string cause = wrong_kind(bytes, wanted); !cause.empty()) fail(cause);
}

}  // namespace graft::detail
