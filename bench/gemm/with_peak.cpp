// As many multiply-adds as the problem has, on the widest vectors, with nothing loaded or stored. Or
// a read of all of an f32 B, with nothing computed.

#include <omp.h>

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

template <std::size_t Streams>
void read(const Vector* start, std::size_t count) {
  constexpr std::size_t ahead = 1024 / vector_size;
  const std::size_t length =
      count / Streams - 17 * Streams;  // which puts the streams in different cache sets
  Vector sums[Streams]{};
  for (std::size_t i = 0; i < length; ++i) {
#pragma GCC unroll 8
    for (std::size_t stream = 0; stream < Streams; ++stream) {
      __builtin_prefetch(start + stream * length + i + ahead);
      sums[stream] += start[stream * length + i];
    }
  }
  for (const Vector& sum : sums) [[maybe_unused]]
    const volatile Vector kept = sum;
}

}  // namespace

std::string describe() { return "FMA loop on " + std::to_string(8 * vector_size) + "-bit vectors"; }

Run prepare(std::string_view way, const Problem& problem) {
  if (way.starts_with("read")) {
    const auto reader = way == "read-2" ? read<2> : way == "read-4" ? read<4> : read<8>;
    const std::size_t share = sizeof(float) * problem.k * problem.n / vector_size / problem.threads;
    return [=] {
#pragma omp parallel num_threads(problem.threads)
      reader(static_cast<const Vector*>(problem.b) + omp_get_thread_num() * share, share);
    };
  }
  return [=] {
#pragma omp parallel num_threads(problem.threads)
    multiply_adds(1.0 * problem.m * problem.n * problem.k / problem.threads);
  };
}
