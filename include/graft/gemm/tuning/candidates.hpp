#pragma once

#include <cstdint>
#include <functional>
#include <graft/gemm/tuning/problem.hpp>
#include <graft/mlgo/tree.hpp>
#include <string>
#include <vector>

namespace graft::gemm::tuning {

/// Does one product, or enqueues it. It owns its operands.
using Run = std::function<void()>;

/// The kernel variants of one device and data type, and how to run them. Fill one in to tune other kernels
/// than graft's. It gains only trailing fields with defaults.
struct Candidates {
  /// As tables name it.
  std::string device{};
  mlgo::DataType data_type = mlgo::DataType::f32;
  /// Each is a leaf of its family's config tree.
  std::vector<mlgo::Answer> variants{};
  /// Makes a problem's operands, and gives a Run for each variant: an empty one where it does not apply.
  std::function<std::vector<Run>(const Problem&)> prepare{};
  /// The number of cores to record in the table.
  std::uint32_t cores = 1;
  /// If not, a problem's packed A is taken as a plain one.
  bool can_pack_a = true;
  /// If runs only enqueue their work, this returns when all of it is done.
  std::function<void()> wait{};
  /// If so, every family can read a packed B, and a problem's packing is not looked at.
  bool always_packs_b = false;
};

namespace detail {

inline Problem as_run(Problem problem, const Candidates& candidates) {
  if (candidates.always_packs_b || (problem.packed == PackedAhead::a && !candidates.can_pack_a))
    problem.packed = PackedAhead::neither;
  return problem;
}

/// Whether a table that names the family gets it for this problem.
inline bool applies(mlgo::Family family, const Problem& problem) {
  return mlgo::family_as_run(family, problem.packed) == family;
}

inline void repeat(const Candidates& candidates, const Run& run, int times) {
  for (int i = 0; i < times; ++i) run();
  if (candidates.wait) candidates.wait();
}

inline std::vector<Run> prepare(const Candidates& candidates, const Problem& problem) {
  check_problem(problem);
  if (!candidates.prepare) fail("the candidates have no 'prepare' function");
  std::vector<Run> runs = candidates.prepare(as_run(problem, candidates));
  if (runs.size() != candidates.variants.size())
    fail("'prepare' gave ", runs.size(), " runs for ", candidates.variants.size(), " variants");
  return runs;
}

}  // namespace detail
}  // namespace graft::gemm::tuning
