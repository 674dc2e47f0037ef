#pragma once

// How a node type of your own appears in TFLite and Circle files.

#include <string_view>

namespace graft::tflite {

/// The custom operator that a node type is read from and written as. Attributes are the entries of its
/// FlexBuffer map, and operands map by position. It gains only trailing fields with defaults.
struct Row {
  /// The operator's custom code.
  std::string_view name{};
};

/// Specialise this to give a node type a row:
///
///     template <>
///     inline constexpr graft::tflite::Row graft::tflite::row<Scale>{.name = "Scale"};
template <class Op>
inline constexpr Row row = Row{};

}  // namespace graft::tflite
