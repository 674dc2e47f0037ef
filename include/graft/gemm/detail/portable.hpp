#pragma once

#include <cstring>
#include <graft/gemm/instruction_set.hpp>
#include <graft/gemm/matrix.hpp>

namespace graft::gemm::detail {

/// An instruction set's operations on vectors of T. This is all that a micro-kernel knows of a processor.
///
/// Vectors are wrapped in a struct and passed by reference, so that no signature depends on the instructions
/// that a function is compiled for. `run` is the door into code that may use those instructions.
/// The primary template stands for the sets of other architectures.
template <InstructionSet Set, class T>
struct Traits {
  static constexpr Index lanes = 0;
};

/// The compiler's generic vectors, which become whatever the baseline processor has.
template <>
struct Traits<InstructionSet::portable, float> {
  static constexpr Index lanes = 4;
  using Lanes [[gnu::vector_size(16)]] = float;
  struct Vector {
    Lanes value;
  };

  static void fill(Vector& out, float x) { out.value = Lanes{x, x, x, x}; }
  static void load(Vector& out, const float* from) { std::memcpy(&out.value, from, sizeof(Lanes)); }
  static void store(float* to, const Vector& x) { std::memcpy(to, &x.value, sizeof(Lanes)); }
  static void add(Vector& sum, const Vector& x) { sum.value += x.value; }
  static void scale(Vector& x, float factor) { x.value *= factor; }
  static void multiply_add(Vector& sum, const Vector& x, float factor) { sum.value += x.value * factor; }
  static void clamp(Vector& x, const Vector& low, const Vector& high) {
    x.value = x.value < low.value ? low.value : x.value;
    x.value = x.value > high.value ? high.value : x.value;
  }

  template <class Kernel, class Job>
  [[gnu::flatten]] static void run(const Job& job) {
    Kernel::compute(job);
  }
};

}  // namespace graft::gemm::detail
