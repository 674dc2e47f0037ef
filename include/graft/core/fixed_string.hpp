#pragma once

#include <cstddef>
#include <string_view>

namespace graft {

/// A string literal as a template argument: `any<"x">`.
template <std::size_t Size>
struct FixedString {
  char characters[Size]{};

  constexpr FixedString(const char (&text)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) characters[i] = text[i];
  }

  constexpr std::string_view view() const { return {characters, Size - 1}; }
};

}  // namespace graft
