#pragma once

// Each library is measured through a module of its own, which compare.py loads. That keeps apart the
// libraries that export the same symbols, and the compiler flags that only one of them gets.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

/// Dense row-major operands. Their type depends on the way of multiplying.
struct Problem {
  int m, n, k, threads;
  const void* a;
  const void* b;
  void* c;
};

using Run = std::function<void()>;

/// The 8-bit problems are u8 times s8, as in a quantised dense layer.
inline constexpr std::int32_t a_zero_point = 131, c_zero_point = 120;
inline float scale_of_column(int column, int k) {
  return static_cast<float>(8 + column % 8) / 2000 / static_cast<float>(k);
}

/// A module defines these two. The run is empty if `way` does not apply.
Run prepare(std::string_view way, const Problem& problem);
std::string describe();

// NOLINTBEGIN(misc-definitions-in-headers): a module is one source file
#pragma GCC visibility push(default)
extern "C" {

Run* contender_prepare(const char* way, const Problem* problem) {
  Run run = prepare(way, *problem);
  return run ? new Run(std::move(run)) : nullptr;
}

void contender_repeat(const Run* run, int count) {
  for (int i = 0; i < count; ++i) (*run)();
}

void contender_release(const Run* run) { delete run; }

const char* contender_describe() {
  static const std::string text = describe();
  return text.c_str();
}
}
#pragma GCC visibility pop
// NOLINTEND(misc-definitions-in-headers)
