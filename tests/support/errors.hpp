#pragma once

#include <doctest/doctest.h>

#include <graft/core/error.hpp>
#include <string>
#include <string_view>

namespace graft::test {

/// The message of the Error that `action` throws, or "no error".
std::string error_of(const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

/// For `CHECK(text == has("part"))`, which shows both sides when it fails.
inline doctest::Contains has(const char* part) { return doctest::Contains(part); }

}  // namespace graft::test

namespace doctest {
inline bool operator==(const std::string& text, const Contains& part) { return part.checkWith(text.c_str()); }
}  // namespace doctest
