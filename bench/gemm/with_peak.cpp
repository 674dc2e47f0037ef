// As many multiply-adds as the problem has, on the widest vectors, with nothing loaded or stored.

#include <cstddef>

#include "contender.hpp"

namespace {

#if defined(__AVX512F__)
constexpr std::size_t vector_size = 64, chains = 24;
#elif defined(__AVX__)
constexpr std::size_t vector_size = 32, chains = 12;
#else
constexpr std::size_t vector_size = 16, chains = 24;
#endif

using Vector [[gnu::vector_size(vector_size)]] = float;

void multiply_adds(double count) {
  static const volatile float unknown = 0.5F;
  const Vector factor = Vector{} + unknown;
  Vector sums[chains];
#pragma GCC unroll 32
  for (Vector& sum : sums) sum = Vector{} + unknown;
  for (auto left = static_cast<std::size_t>(count) * sizeof(float) / sizeof sums; left > 0; --left) {
#pragma GCC unroll 32
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
#pragma GCC unroll 32
  for (const Vector& sum : sums) [[maybe_unused]]
    const volatile Vector kept = sum;
}

}  // namespace

std::string describe() { return "FMA loop on " + std::to_string(8 * vector_size) + "-bit vectors"; }

Run prepare(std::string_view, const Problem& problem) {
  return [=] {
#pragma omp parallel num_threads(problem.threads)
    multiply_adds(1.0 * problem.m * problem.n * problem.k / problem.threads);
  };
}
