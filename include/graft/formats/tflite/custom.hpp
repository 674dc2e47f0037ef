#pragma once

#include <string_view>

namespace graft::tflite {

/// Makes a node type of your own a custom operator, whose attributes are the entries of its FlexBuffer map:
///
///     template <>
///     inline constexpr std::string_view graft::tflite::custom_code<acme::Scale> = "AcmeScale";
///
/// Then name an op set that has the type when reading and writing.
template <class Op>
inline constexpr std::string_view custom_code{};

}  // namespace graft::tflite
