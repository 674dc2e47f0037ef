#pragma once

#include <graft/core/type_list.hpp>
#include <graft/gemm/detail/features.hpp>
#include <graft/gemm/detail/short_floats.hpp>

namespace graft::gemm {
namespace detail {

/// What any vector of four floats can do in the compiler's generic operations.
struct FourLanes {
  template <class Vector>
  static void raise(Vector& x, const Vector& low) {
    x.value = x.value < low.value ? low.value : x.value;
  }
  template <class Vector>
  static void lower(Vector& x, const Vector& high) {
    x.value = x.value > high.value ? high.value : x.value;
  }
  static void take_root(auto& x) {
    for (int lane = 0; lane < 4; ++lane) x.value[lane] = __builtin_sqrtf(x.value[lane]);
  }
  static void load_some(auto& out, const float* from, Index count) {
    for (int lane = 0; lane < 4 && lane < count; ++lane) out.value[lane] = from[lane];
  }
  static void store_some(float* to, const auto& x, Index count) {
    for (int lane = 0; lane < 4 && lane < count; ++lane) to[lane] = x.value[lane];
  }
  static void load_bfloats(auto& out, const void* from) {
    const auto bits =
        __builtin_convertvector(load_unaligned<Generic<std::uint16_t, 4>>(from), Generic<std::uint32_t, 4>);
    out.value = reinterpret_cast<decltype(out.value)>(bits << 16);
  }
};

/// The f32 operations, which also serve the Session's own kernels. `raise` and `lower` keep a NaN in `x`, and
/// `load_some` leaves the other lanes as they were.
struct PortableFloats : Baseline, FourLanes {
  using Element = float;
  static constexpr Index lanes = 4;
  static constexpr Format format{.lanes = lanes};
  static constexpr PlainTiles plain_tiles{{4, 8}, {1, 16}};
  using Floats = Generic<float, 4>;
  struct Vector {
    Floats value;
  };
  using Sum = Vector;
  using A = Vector;
  using B = Vector;

  static void clear(Sum& sum) { fill(sum, 0); }
  static void load_a(A& out, Bytes from) { fill(out, load_unaligned<float>(from)); }
  static void load_b(B& out, Bytes from) { load(out, from); }
  static void multiply_add(Sum& sum, const B& b, const A& a) { sum.value += b.value * a.value; }

  static void fill(Vector& out, float x) { out.value = Floats{x, x, x, x}; }
  static void load(Vector& out, const void* from) { out.value = load_unaligned<Floats>(from); }
  static void store(void* to, const Vector& x) { store_unaligned(to, x.value); }
  static void add(Vector& sum, const Vector& x) { sum.value += x.value; }
  static void scale(Vector& x, float factor) { x.value *= factor; }
  static float total(const Vector& x) { return (x.value[0] + x.value[2]) + (x.value[1] + x.value[3]); }
  static void clamp(Vector& x, const Vector& low, const Vector& high) {
    x.value = x.value < low.value ? low.value : x.value;
    x.value = x.value > high.value ? high.value : x.value;
  }

  static void fill_half(A& out, Bytes from) { fill(out, load_unaligned<Half>(from)); }
  static void load_halves(Vector& out, const void* from) {
    using Words = Generic<std::int32_t, 4>;
    constexpr std::int32_t exponent_gap = (127 - 15) << 23;
    const Words bits = __builtin_convertvector(load_unaligned<Generic<std::uint16_t, 4>>(from), Words);
    const Words magnitude = bits & 0x7fff;
    const Words normal = (magnitude << 13) + exponent_gap + ((magnitude >= 0x7c00) & exponent_gap);
    const auto subnormal = reinterpret_cast<Words>(__builtin_convertvector(magnitude, Floats) * 0x1p-24F);
    out.value = reinterpret_cast<Floats>((magnitude < 0x400 ? subnormal : normal) | (bits & 0x8000) << 16);
  }
  static void store_halves(Half* to, const Vector& x) {
    for (int lane = 0; lane < 4; ++lane) to[lane] = Half(x.value[lane]);
  }
};

template <class T>
struct PortableShorts : Widened<PortableFloats, T> {
  static constexpr PlainTiles plain_tiles{{4, 8}, {4, 8}};
};

/// Requantises four sums at a time.
struct PortableFinish : Baseline {
  static constexpr Index lanes = 4;
  using Ints = Generic<std::int32_t, 4>;
  using Words = Generic<std::uint32_t, 4>;

  static void fill(Ints& out, std::int32_t x) { out = Ints{x, x, x, x}; }
  /// The product over 2^31, to nearest with ties upwards. `mantissa` is not negative.
  static void multiply_high(Ints& x, const Ints& mantissa) {
    for (int lane = 0; lane < 4; ++lane)
      x[lane] = static_cast<std::int32_t>((std::int64_t{x[lane]} * mantissa[lane] + (1 << 30)) >> 31);
  }
  /// To nearest, with ties away from zero. `half` is half of 2^count.
  static void shift_right(Ints& x, const Ints& count, const Ints& half) {
    const Ints sign = x >> 31;
    const Words raised = reinterpret_cast<Words>((x ^ sign) - sign) + reinterpret_cast<Words>(half);
    x = (reinterpret_cast<Ints>(raised >> reinterpret_cast<Words>(count)) ^ sign) - sign;
  }
  static void clamp(Ints& x, const Ints& low, const Ints& high) {
    x = x < low ? low : x;
    x = x > high ? high : x;
  }
  static void store_low_bytes(Byte* to, const Ints& x) {
    store_unaligned(to, __builtin_convertvector(x, Generic<Byte, 4>));
  }
};

/// An unsigned byte times a signed one fits in 16 bits, so each lane multiplies two steps at once.
struct PortableBytes : Baseline {
  using Element = Byte;
  static constexpr Index lanes = 4;
  static constexpr Format format{.lanes = lanes, .group = 2, .converted_a_size = 2, .converted_b_size = 2};
  static constexpr PlainTiles plain_tiles{{4, 8}, {4, 8}};
  using Finish = PortableFinish;
  using Shorts = Generic<std::int16_t, 8>;
  using Sum = Finish::Words;
  using A = Shorts;
  using B = Shorts;

  static void clear(Sum& sum) { sum = Sum{}; }
  static void load_a(A& out, Bytes from) {
    out = reinterpret_cast<A>(Sum{} + load_unaligned<std::uint32_t>(from));
  }
  static void load_b(B& out, Bytes from) { out = load_unaligned<B>(from); }
  static void multiply_add(Sum& sum, const B& b, const A& a) {
    const auto pairs = reinterpret_cast<Finish::Ints>(a * b);
    sum += reinterpret_cast<Sum>((pairs >> 16) + (pairs << 16 >> 16));
  }
  static void store_sums(void* to, Sum& sum, int, bool adds) {
    store_unaligned(to, adds ? sum + load_unaligned<Sum>(to) : sum);
  }

  static void read_a(A& out, Bytes from, Index, Recoding recoding) {
    std::int16_t pair[2];
    widen_a(pair, from, 2, recoding.flip);
    load_a(out, reinterpret_cast<Bytes>(pair));
  }
  static void pack_a(std::byte* to, Bytes from, Recoding recoding) {
    std::int16_t steps[a_chunk];
    widen_a(steps, from, a_chunk, recoding.flip);
    store_unaligned(to, steps);
  }
  static void pack_b(std::byte* to, Bytes from, Index row_stride, Byte flip) {
    using Four = Generic<Byte, 4>;
    const auto pairs = __builtin_shufflevector(
        load_unaligned<Four>(from), load_unaligned<Four>(from + row_stride), 0, 4, 1, 5, 2, 6, 3, 7);
    store_unaligned(to, __builtin_convertvector(reinterpret_cast<Generic<std::int8_t, 8>>(pairs ^ flip), B));
  }

 private:
  static void widen_a(std::int16_t* to, Bytes from, Index count, Byte flip) {
    for (Index i = 0; i < count; ++i) to[i] = static_cast<std::int16_t>(static_cast<Byte>(from[i]) ^ flip);
  }
};

/// Adds to each lane the products of its four unsigned bytes with four signed ones, for quantised weights.
struct PortableDots : PortableFloats {
  using Ints = Generic<std::int32_t, 4>;
  static constexpr int most_rows = 2, vectors = 4;

  static void load_four(Ints& out, Bytes from) { out = Ints{} + load_unaligned<std::int32_t>(from); }
  template <int Bits>
  static void add_dots(Ints& sum, const Ints& weights, const Ints& four) {
    using Shorts = PortableBytes::Shorts;
    const auto pairs = reinterpret_cast<Generic<std::uint16_t, 8>>(weights);
    const auto factors = reinterpret_cast<Shorts>(four);
    auto sums = reinterpret_cast<PortableBytes::Sum>(sum);
    PortableBytes::multiply_add(sums, reinterpret_cast<Shorts>(pairs & 0xff), factors << 8 >> 8);
    PortableBytes::multiply_add(sums, reinterpret_cast<Shorts>(pairs >> 8), factors >> 8);
    sum = reinterpret_cast<Ints>(sums);
  }
};

}  // namespace detail

namespace isa {

/// The compiler's generic vectors, for any processor.
struct Portable {
  static constexpr std::string_view name = "portable";
  static constexpr bool compiles_here = true;
  static bool is_available() { return true; }
  using Base = Portable;
  using Kernels = TypeList<detail::PortableFloats, detail::PortableShorts<Half>,
                           detail::PortableShorts<BFloat16>, detail::PortableBytes>;
  using Floats = detail::PortableFloats;
  using Integers = detail::PortableFinish;
  using Dots = detail::PortableDots;
};

}  // namespace isa
}  // namespace graft::gemm
