#pragma once

#include <cmath>
#include <graft/core/detail/seeded_random.hpp>
#include <graft/runtime/detail/routine.hpp>
#include <numbers>

namespace graft::detail::fast {

/// Nearby numbers give unrelated ones.
inline std::uint64_t scrambled(std::uint64_t number) {
  return static_cast<std::uint64_t>(SeededRandom(number).next(63));
}

/// From 0 up to 1.
inline float next_uniform(SeededRandom& random) { return static_cast<float>(random.next(24)) * 0x1p-24F; }

/// By Box and Muller's method.
inline float next_normal(SeededRandom& random) {
  const float radius = std::sqrt(-2 * std::log(1 - next_uniform(random)));
  return radius * std::cos(2 * std::numbers::pi_v<float> * next_uniform(random));
}

inline MaybeRoutine prepare(const Draw& op, const Request& request) {
  const auto run = [&op, count = request.result().size()](const Frame& frame) {
    SeededRandom random(scrambled(op.seeds->fetch_add(1, std::memory_order_relaxed)));
    float* to = frame.result();
    for (Index i = 0; i < count; ++i)
      to[i] = op.offset + op.factor * (op.is_normal ? next_normal(random) : next_uniform(random));
  };
  return Routine{"random", run};
}

}  // namespace graft::detail::fast
