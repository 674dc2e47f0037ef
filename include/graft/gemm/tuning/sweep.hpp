#pragma once

// Problems to train on when none are given, and problems to judge a table by.

#include <graft/gemm/tuning/detail/problem_source.hpp>
#include <graft/gemm/tuning/problem.hpp>
#include <vector>

namespace graft::gemm::tuning {

/// `count` problems like those of dense layers, convolutions and attention, and some of odd sizes. They are
/// the same on every call, and none has the sizes of another or of one in `excluded`.
inline std::vector<Problem> sweep(std::size_t count, const std::vector<Problem>& excluded = {}) {
  detail::ProblemSource source(excluded.size());
  std::vector<Problem> problems;
  while (problems.size() < count) {
    const Problem problem = source.next();
    if (detail::suits_place(problem, problems.size()) && !detail::has_sizes_of(problems, problem) &&
        !detail::has_sizes_of(excluded, problem))
      problems.push_back(problem);
  }
  return problems;
}

/// Up to `count` problems by which to judge a table. Each has sizes between two thirds and one and a half
/// times those of one of `problems`, and equals none of them.
inline std::vector<Problem> neighbors(const std::vector<Problem>& problems, std::size_t count) {
  constexpr int attempts = 20;
  for (const Problem& problem : problems) detail::check_problem(problem);
  detail::ProblemSource source(problems.size());
  std::vector<Problem> found;
  for (std::size_t i = 0; i < count && !problems.empty(); ++i) {
    for (int attempt = 0; attempt < attempts; ++attempt) {
      const Problem problem = source.neighbor_of(problems[i * problems.size() / count]);
      if (detail::has_sizes_of(problems, problem) || detail::has_sizes_of(found, problem)) continue;
      found.push_back(problem);
      break;
    }
  }
  return found;
}

}  // namespace graft::gemm::tuning
