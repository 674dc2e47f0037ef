#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <graft/gemm/tuning/candidates.hpp>
#include <graft/mlgo/measurements.hpp>
#include <vector>

namespace graft::gemm::tuning {

/// How variants are timed. It gains only trailing fields with defaults.
struct MeasureOptions {
  /// The fewest timings of each variant, except one that is far behind the best of its family. The best
  /// timing counts.
  int rounds = 5;
  /// A quick problem gets more rounds, until it has had this long.
  double seconds_for_each = 0.006;
  /// Called after each problem.
  std::function<void(const Problem& done)> progress{};
  /// The time in seconds.
  std::function<double()> clock = [] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  };
};

namespace detail {

/// Times the variants of one problem in turns, so that a slow spell of the machine meets them all.
class Race {
 public:
  Race(const Candidates& candidates, const Problem& problem, const MeasureOptions& options)
      : candidates_(candidates),
        runs_(prepare(candidates, problem)),
        options_(options),
        best_(runs_.size(), mlgo::cannot_run) {}

  std::vector<double> best_times() {
    constexpr int most_extra_rounds = 100;
    const int patience = std::max(2, options_.rounds / 2);
    const double start = options_.clock();
    for (int round = 0; round - options_.rounds < most_extra_rounds; ++round) {
      if (round >= options_.rounds && options_.clock() - start >= options_.seconds_for_each) break;
      // The first round also pays for page faults, and a caller who asks for many rounds expects noise.
      if (round >= patience) retire_slower_than(round < 2 * patience ? 2.0 : 1.4);
      for (std::size_t turn = 0; turn < runs_.size(); ++turn)
        time(round % 2 == 0 ? turn : runs_.size() - 1 - turn);
    }
    return best_;
  }

 private:
  void time(std::size_t variant) {
    constexpr double clock_tick = 1e-9;
    // Waking a device takes an erratic time, which a longer queue of products spreads thin.
    const double shortest_timing = candidates_.wait ? 250e-6 : 50e-6;
    const Run& run = runs_[variant];
    if (!run) return;
    const int repeats = 1 + static_cast<int>(shortest_timing / best_[variant]);
    if (repeats > 1) repeat(candidates_, run, 1);  // the last variant has had the caches
    const double start = options_.clock();
    repeat(candidates_, run, repeats);
    best_[variant] = std::min(best_[variant], std::max((options_.clock() - start) / repeats, clock_tick));
  }

  /// Within a family only, since each family's tree needs its own winner.
  void retire_slower_than(double factor) {
    const std::vector<mlgo::Answer>& variants = candidates_.variants;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      for (std::size_t rival = 0; rival < runs_.size(); ++rival) {
        if (variants[rival].family == variants[i].family && best_[i] > factor * best_[rival]) runs_[i] = {};
      }
    }
  }

  const Candidates& candidates_;
  std::vector<Run> runs_;
  const MeasureOptions& options_;
  std::vector<double> best_;
};

}  // namespace detail

/// Each variant's best time on each problem, in seconds, for `mlgo::train` and `mlgo::regret`.
inline mlgo::Measurements measure(const Candidates& candidates, const std::vector<Problem>& problems,
                                  const MeasureOptions& options = {}) {
  if (options.rounds < 1) detail::fail("measuring takes at least one round, not ", options.rounds);
  for (const Problem& problem : problems) detail::check_problem(problem);
  mlgo::Measurements result{
      candidates.device, candidates.data_type, candidates.variants, {}, candidates.cores};
  const auto narrow = [](Index size) { return static_cast<std::uint32_t>(size); };
  for (const Problem& problem : problems) {
    result.samples.push_back(
        {{narrow(problem.m), narrow(problem.n), narrow(problem.k), narrow(problem.batch)},
         detail::Race(candidates, problem, options).best_times(),
         detail::as_run(problem, candidates).packed});
    if (options.progress) options.progress(problem);
  }
  return result;
}

}  // namespace graft::gemm::tuning
