#pragma once

// A vector of floats with ordinary operators, on the GEMM's instruction-set traits. Whatever returns one
// must always be inlined, since the registers that would carry it depend on the caller's instructions.

#include <graft/gemm/instruction_set.hpp>

#define GRAFT_INLINE [[gnu::always_inline]] inline

namespace graft::detail::fast {

using gemm::Index;
using gemm::InstructionSet;

/// For images with fewer channels than a vector has lanes.
struct OneLane : gemm::detail::Baseline {
  static constexpr Index lanes = 1;
  struct Vector {
    gemm::detail::Generic<float, 1> value;
  };

  static void fill(Vector& out, float x) { out.value = decltype(out.value){x}; }
  static void load(Vector& out, const float* from) { fill(out, *from); }
  static void store(float* to, const Vector& x) { *to = x.value[0]; }
  static void multiply_add(Vector& sum, const Vector& x, const Vector& y) { sum.value += x.value * y.value; }
  static void raise(Vector& x, const Vector& low) { x = x.value[0] < low.value[0] ? low : x; }
  static void lower(Vector& x, const Vector& high) { x = x.value[0] > high.value[0] ? high : x; }
};

template <class Isa>
struct Floats {
  static constexpr Index lanes = Isa::lanes;
  using Bits = gemm::detail::Generic<std::uint32_t, lanes>;

  typename Isa::Vector vector;

  Floats() = default;
  GRAFT_INLINE Floats(float x) { Isa::fill(vector, x); }

  GRAFT_INLINE static Floats load(const float* from) {
    Floats x;
    Isa::load(x.vector, from);
    return x;
  }
  /// At most `count` elements, then `rest`.
  GRAFT_INLINE static Floats load(const float* from, Index count, float rest = 0) {
    if (count >= lanes) return load(from);
    Floats x = rest;
    Isa::load_some(x.vector, from, count);
    return x;
  }
  GRAFT_INLINE void store(float* to) const { Isa::store(to, vector); }
  GRAFT_INLINE void store(float* to, Index count) const {
    if (count >= lanes) return store(to);
    Isa::store_some(to, vector, count);
  }
  GRAFT_INLINE float total() const { return Isa::total(vector); }

  GRAFT_INLINE friend Floats operator+(const Floats& x, const Floats& y) {
    return of(x.vector.value + y.vector.value);
  }
  GRAFT_INLINE friend Floats operator-(const Floats& x, const Floats& y) {
    return of(x.vector.value - y.vector.value);
  }
  GRAFT_INLINE friend Floats operator*(const Floats& x, const Floats& y) {
    return of(x.vector.value * y.vector.value);
  }
  GRAFT_INLINE friend Floats operator/(const Floats& x, const Floats& y) {
    return of(x.vector.value / y.vector.value);
  }
  GRAFT_INLINE friend Floats operator&(const Floats& x, const Floats& y) {
    return of(reinterpret_cast<Bits>(x.vector.value) & reinterpret_cast<Bits>(y.vector.value));
  }
  GRAFT_INLINE friend Floats operator|(const Floats& x, const Floats& y) {
    return of(reinterpret_cast<Bits>(x.vector.value) | reinterpret_cast<Bits>(y.vector.value));
  }
  GRAFT_INLINE friend Floats operator^(const Floats& x, const Floats& y) {
    return of(reinterpret_cast<Bits>(x.vector.value) ^ reinterpret_cast<Bits>(y.vector.value));
  }
  /// The low bits of each lane, moved into the exponent.
  GRAFT_INLINE Floats as_exponent() const { return of(reinterpret_cast<Bits>(vector.value) << 23); }

  GRAFT_INLINE friend Floats multiply_add(const Floats& x, const Floats& y, const Floats& addend) {
    Floats sum = addend;
    Isa::multiply_add(sum.vector, x.vector, y.vector);
    return sum;
  }
  GRAFT_INLINE friend Floats at_least(const Floats& x, const Floats& low) {
    Floats result = x;
    Isa::raise(result.vector, low.vector);
    return result;
  }
  GRAFT_INLINE friend Floats at_most(const Floats& x, const Floats& high) {
    Floats result = x;
    Isa::lower(result.vector, high.vector);
    return result;
  }
  GRAFT_INLINE friend Floats clamped(const Floats& x, const Floats& low, const Floats& high) {
    return at_most(at_least(x, low), high);
  }
  /// NaN if either is.
  GRAFT_INLINE friend Floats larger(const Floats& x, const Floats& y) {
    return at_least(x, y) | at_least(y, x);
  }
  GRAFT_INLINE friend Floats smaller(const Floats& x, const Floats& y) {
    return at_most(x, y) | at_most(y, x);
  }
  GRAFT_INLINE friend Floats square_root(const Floats& x) {
    Floats result = x;
    Isa::take_root(result.vector);
    return result;
  }
  GRAFT_INLINE friend Floats sign_bit(const Floats& x) { return x & Floats(-0.0F); }
  GRAFT_INLINE friend Floats magnitude(const Floats& x) { return x ^ sign_bit(x); }

 private:
  template <class Lanes>
  GRAFT_INLINE static Floats of(const Lanes& values) {
    Floats x;
    x.vector.value = reinterpret_cast<decltype(x.vector.value)>(values);
    return x;
  }
};

}  // namespace graft::detail::fast
