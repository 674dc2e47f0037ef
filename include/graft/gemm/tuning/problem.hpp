#pragma once

#include <algorithm>
#include <cstdint>
#include <graft/core/detail/system/memory.hpp>
#include <graft/core/error.hpp>
#include <graft/gemm/matrix.hpp>
#include <graft/mlgo/measurements.hpp>
#include <limits>
#include <string>
#include <vector>

namespace graft::gemm::tuning {

/// Which operand is packed ahead of time.
using mlgo::PackedAhead;

/// A product to time: `Problem{m, n, k}`. Its matrices are dense and row-major.
struct Problem {
  Index m = 1;
  Index n = 1;
  Index k = 1;
  Index batch = 1;
  /// Packing this operand is not timed.
  PackedAhead packed = PackedAhead::neither;

  constexpr bool operator==(const Problem&) const = default;
};

/// "128x768x64", then " batch 12" and " packed b" where they apply.
inline std::string to_string(const Problem& problem) {
  using graft::detail::cat;
  std::string text = cat(problem.m, "x", problem.n, "x", problem.k);
  if (problem.batch != 1) text += cat(" batch ", problem.batch);
  if (problem.packed != PackedAhead::neither)
    text += problem.packed == PackedAhead::a ? " packed a" : " packed b";
  return text;
}

/// Its multiplications and additions.
constexpr double flops(const Problem& problem) {
  return 2 * static_cast<double>(problem.m) * static_cast<double>(problem.n) *
         static_cast<double>(problem.k) * static_cast<double>(problem.batch);
}

namespace detail {

using graft::detail::cat;
using graft::detail::fail;

inline constexpr Index largest_size = std::numeric_limits<std::int32_t>::max();

inline bool contains(const std::vector<Problem>& problems, const Problem& problem) {
  return std::find(problems.begin(), problems.end(), problem) != problems.end();
}

/// The system may grant more memory than it has, and end the process once that is touched.
inline void check_problem(const Problem& problem) {
  for (const Index size : {problem.m, problem.n, problem.k, problem.batch}) {
    if (size < 1 || size > largest_size) fail("shape ", problem, " needs sizes from 1 to ", largest_size);
  }
  const auto bytes = [&](Index rows, Index columns) {
    return sizeof(float) * static_cast<double>(rows * columns) * static_cast<double>(problem.batch);
  };
  const auto memory = static_cast<double>(graft::detail::os::physical_memory());
  if (bytes(problem.m, problem.k) + bytes(problem.k, problem.n) + bytes(problem.m, problem.n) > memory / 2)
    fail("shape ", problem, " needs more than half of this machine's memory");
}

}  // namespace detail
}  // namespace graft::gemm::tuning
