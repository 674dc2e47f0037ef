#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace graft::openvino::detail {

struct Difference {
  enum class Kind : std::uint8_t { none, renamed, ignored, constant_input, defaulted, fixed, broadcasting };

  Kind kind = Kind::none;
  std::string_view attribute{};
  std::string_view text{};
  std::size_t input = 0;
};

/// Null if there is none.
inline const Difference* find_difference(std::span<const Difference> differences, Difference::Kind kind,
                                         std::string_view attribute) {
  for (const Difference& difference : differences) {
    if (difference.kind == kind && difference.attribute == attribute) return &difference;
  }
  return nullptr;
}

/// Empty for an attribute that the layer lacks.
inline std::string_view name_in_layer(std::span<const Difference> differences, std::string_view attribute) {
  if (find_difference(differences, Difference::Kind::ignored, attribute) != nullptr) return {};
  const Difference* other_name = find_difference(differences, Difference::Kind::renamed, attribute);
  return other_name != nullptr ? other_name->text : attribute;
}

}  // namespace graft::openvino::detail
