#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <graft/gemm/tuning/problem.hpp>
#include <initializer_list>
#include <vector>

namespace graft::gemm::tuning::detail {

/// Draws the same problems under every standard library, which <random>'s distributions do not.
class ProblemSource {
 public:
  explicit ProblemSource(std::uint64_t seed) : state_(seed) {}

  Problem next() {
    switch (one_of({0, 0, 0, 0, 1, 1, 1, 2, 3, 3})) {
      case 0: return dense_layer();
      case 1: return convolution();
      case 2: return attention();
      default: return {between(1, 1024), between(4, 2048), between(4, 2048)};
    }
  }

  /// Each size over 1 moves by up to a half, and stays a multiple of the power of two that it was, up to 16.
  Problem neighbor_of(Problem problem) {
    for (Index* size : {&problem.m, &problem.n, &problem.k}) {
      if (*size == 1) continue;
      const Index unit = std::min<Index>(*size & -*size, 16);
      *size = std::max(unit, between(*size * 2 / 3, *size * 3 / 2) / unit * unit);
    }
    return problem;
  }

 private:
  /// From 0 up to but short of 1.
  double fraction() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return std::ldexp(static_cast<double>(state_ >> 40), -24);
  }

  Index one_of(std::initializer_list<Index> sizes) {
    return sizes.begin()[static_cast<std::size_t>(fraction() * static_cast<double>(sizes.size()))];
  }

  /// Evenly on a logarithmic scale.
  Index between(Index low, Index high) {
    const double ratio = static_cast<double>(high + 1) / static_cast<double>(low);
    return static_cast<Index>(static_cast<double>(low) * std::pow(ratio, fraction()));
  }

  PackedAhead maybe(PackedAhead packed) { return fraction() < 0.5 ? packed : PackedAhead::neither; }

  Index width() {
    return one_of({16, 32, 64, 128, 192, 256, 384, 512, 768, 1000, 1024, 1536, 2048, 3072, 4096});
  }

  Problem dense_layer() {
    const Index rows =
        one_of({1, 1, 1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64, 128, 197, 256, 512, 1024, 2048});
    return {rows, width(), width(), 1, maybe(PackedAhead::b)};
  }

  Problem convolution() {
    const auto channels = [&] { return one_of({3, 16, 24, 32, 40, 64, 96, 128, 160, 256, 512, 1024, 2048}); };
    const Index filters = channels();
    const Index places = one_of({1, 49, 49, 196, 196, 400, 784, 784, 3136, 3136, 12544});
    const Index inputs = channels();
    return {filters, places, inputs * one_of({1, 1, 9}), 1, maybe(PackedAhead::a)};
  }

  Problem attention() {
    const Index keys = one_of({16, 32, 64, 128, 197, 256, 512});
    const Index queries = one_of({1, keys, keys});
    const Index head = one_of({32, 64, 128});
    const Index heads = one_of({4, 12, 32});
    return fraction() < 0.5 ? Problem{queries, keys, head, heads} : Problem{queries, head, keys, heads};
  }

  std::uint64_t state_;
};

/// About proportional to its time. A thin product is bound by reading its operands.
inline double work_of(Problem problem) {
  problem.m = std::max<Index>(problem.m, 16);
  problem.n = std::max<Index>(problem.n, 16);
  return flops(problem);
}

/// Large problems are few, since they take long and agree on the best variant.
inline bool suits_place(const Problem& problem, std::size_t place) {
  constexpr double small = 1 << 25, medium = 1 << 28, large = 3 << 29;
  const double work = work_of(problem);
  if (place % 80 == 40) return work > medium && work <= large;
  return work <= (place % 3 == 2 ? medium : small);
}

inline bool has_sizes_of(const std::vector<Problem>& problems, Problem problem) {
  return std::any_of(problems.begin(), problems.end(), [&](const Problem& other) {
    problem.packed = other.packed;
    return problem == other;
  });
}

}  // namespace graft::gemm::tuning::detail
