#pragma once

#include <graft/gemm/isa/portable.hpp>

#if defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace graft::gemm {
namespace detail {

#if defined(__aarch64__)

struct NeonFloats : Baseline, FourLanes {
  using Element = float;
  static constexpr Index lanes = 4;
  static constexpr Format format{.lanes = lanes, .main_tile_vectors = 20};
  static constexpr PlainTiles plain_tiles{{5, 16}, {1, 32}};
  struct Vector {
    float32x4_t value;
  };
  using Sum = Vector;
  using A = float;
  using B = Vector;

  static void clear(Sum& sum) { fill(sum, 0); }
  static void load_a(A& out, Bytes from) { out = load_unaligned<float>(from); }
  static void load_b(B& out, Bytes from) { load(out, from); }
  /// With an intrinsic, clang spends a vector instruction on copying `a` to every lane.
  static void multiply_add(Sum& sum, const B& b, const A& a) {
    asm volatile("fmla %0.4s, %1.4s, %2.s[0]" : "+w"(sum.value) : "w"(b.value), "w"(a));
  }
  static void multiply_add(Sum& sum, const Vector& x, const Vector& y) {
    sum.value = vfmaq_f32(sum.value, x.value, y.value);
  }

  static void fill(Vector& out, float x) { out.value = vdupq_n_f32(x); }
  static void load(Vector& out, const void* from) { out.value = load_unaligned<float32x4_t>(from); }
  static void store(void* to, const Vector& x) { store_unaligned(to, x.value); }
  static void add(Vector& sum, const Vector& x) { sum.value = vaddq_f32(sum.value, x.value); }
  static void scale(Vector& x, float factor) { x.value = vmulq_n_f32(x.value, factor); }
  static float total(const Vector& x) { return vaddvq_f32(x.value); }
  static void clamp(Vector& x, const Vector& low, const Vector& high) {
    x.value = vminq_f32(high.value, vmaxq_f32(low.value, x.value));
  }

  static void fill_half(A& out, Bytes from) { out = load_unaligned<float16_t>(from); }
  static void load_halves(Vector& out, const void* from) {
    out.value = vcvt_f32_f16(load_unaligned<float16x4_t>(from));
  }
  static void store_halves(Half* to, const Vector& x) { store_unaligned(to, vcvt_f16_f32(x.value)); }
};

/// Converting takes a slot from the multiplications, so B is widened when it is packed.
template <class T>
struct NeonShorts : Widened<NeonFloats, T, true> {};

struct NeonFinish : PortableFinish {
  static void multiply_high(Ints& x, const Ints& mantissa) {
    x = reinterpret_cast<Ints>(
        vqrdmulhq_s32(reinterpret_cast<int32x4_t>(x), reinterpret_cast<int32x4_t>(mantissa)));
  }
};

/// Writes four 32-bit sums, or adds them to what is there.
inline void store_four_sums(void* to, Index quarter, int32x4_t sums, bool adds) {
  std::int32_t* place = static_cast<std::int32_t*>(to) + 4 * quarter;
  const uint32x4_t wrapping = vreinterpretq_u32_s32(sums);
  store_unaligned(place, adds ? wrapping + load_unaligned<uint32x4_t>(place) : wrapping);
}

/// Multiplies in 16 bits.
struct NeonBytes : Baseline {
  using Element = Byte;
  static constexpr Index lanes = 8;
  static constexpr Format format{
      .lanes = lanes, .converted_a_size = 2, .converted_b_size = 2, .main_tile_vectors = 8};
  static constexpr PlainTiles plain_tiles{{4, 16}, {1, 32}};
  using Finish = NeonFinish;
  struct Sum {
    int32x4_t low, high;
  };
  using A = int16x8_t;
  using B = int16x8_t;

  static void clear(Sum& sum) { sum.low = sum.high = vdupq_n_s32(0); }
  static void load_a(A& out, Bytes from) { out = vdupq_n_s16(load_unaligned<std::int16_t>(from)); }
  static void load_b(B& out, Bytes from) { out = load_unaligned<B>(from); }
  static void multiply_add(Sum& sum, const B& b, const A& a) {
    asm volatile("smlal %0.4s, %1.4h, %2.4h" : "+w"(sum.low) : "w"(b), "w"(a));
    asm volatile("smlal2 %0.4s, %1.8h, %2.8h" : "+w"(sum.high) : "w"(b), "w"(a));
  }
  static void store_sums(void* to, Sum& sum, int, bool adds) {
    store_four_sums(to, 0, sum.low, adds);
    store_four_sums(to, 1, sum.high, adds);
  }

  static void read_a(A& out, Bytes from, Index, Recoding recoding) {
    out = vdupq_n_s16(static_cast<std::int16_t>(load_unaligned<Byte>(from) ^ recoding.flip));
  }
  static void pack_a(std::byte* to, Bytes from, Recoding recoding) {
    const uint8x16_t steps = load_unaligned<uint8x16_t>(from) ^ recoding.flip;
    store_unaligned(to, vmovl_u8(vget_low_u8(steps)));
    store_unaligned(to + sizeof(A), vmovl_high_u8(steps));
  }
  static void pack_b(std::byte* to, Bytes from, Index, Byte flip) {
    store_unaligned(to, vmovl_s8(vreinterpret_s8_u8(load_unaligned<uint8x8_t>(from) ^ flip)));
  }
};

#else
struct NeonFloats;
template <class T>
struct NeonShorts;
struct NeonFinish;
struct NeonBytes;
#endif

}  // namespace detail

namespace isa {

/// Armv8.0 Advanced SIMD, which every AArch64 processor has.
struct Neon {
  static constexpr std::string_view name = "neon";
  static constexpr bool compiles_here = detail::is_arm;
  static bool is_available() { return detail::is_arm; }
  using Base = Portable;
  using Kernels =
      TypeList<detail::NeonFloats, detail::NeonShorts<Half>, detail::NeonShorts<BFloat16>, detail::NeonBytes>;
  using Floats = detail::NeonFloats;
  using Integers = detail::NeonFinish;
  using Dots = void;
};

}  // namespace isa
}  // namespace graft::gemm
