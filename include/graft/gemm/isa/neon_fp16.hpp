#pragma once

#include <graft/gemm/detail/encoded.hpp>
#include <graft/gemm/detail/interleave.hpp>
#include <graft/gemm/isa/neon.hpp>

namespace graft::gemm {
namespace detail {

#if defined(__aarch64__)

/// Sums in f16, which is twice as fast as f32. Short runs, added up in f32, limit the loss of precision.
struct NeonHalfSums : Baseline {
  using Element = Half;
  static constexpr Index lanes = 8;
  static constexpr Format format{.lanes = lanes, .main_tile_vectors = 20, .longest_sum = 128};
  static constexpr PlainTiles plain_tiles{{5, 32}, {1, 64}};
  using Finish = NeonFloats;
  using Sum = float16x8_t;
  /// Only the first lane is set.
  using A = float16x8_t;
  using B = float16x8_t;

  static void clear(Sum& sum) { sum = Sum{}; }
  static void load_a(A& out, Bytes from) {
    asm("ldr %h0, %1" : "=x"(out) : "m"(*reinterpret_cast<const Half*>(from)));
  }
  static void load_b(B& out, Bytes from) { out = load_unaligned<B>(from); }
  static void multiply_add(Sum& sum, const B& b, const A& a) {
    asm volatile(GRAFT_ENCODED(0x4f001000) : "+w"(sum) : "w"(b), "x"(a));  // fmla sum.8h, b.8h, a.h[0]
  }
  static void store_sums(void* to, Sum& sum, int, bool adds) {
    Finish::Vector low{vcvt_f32_f16(vget_low_f16(sum))};
    Finish::Vector high{vcvt_high_f32_f16(sum)};
    NeonShorts<Half>::store_sums(to, low, 0, adds);
    NeonShorts<Half>::store_sums(static_cast<float*>(to) + 4, high, 0, adds);
  }
};

#else
struct NeonHalfSums;
#endif

}  // namespace detail

namespace isa {

/// f16 arithmetic, which an engine uses only if `Options::sum_in_f16` allows it.
struct NeonFp16 {
  static constexpr std::string_view name = "neon-fp16";
  static constexpr bool compiles_here = detail::is_arm;
  static bool is_available() { return detail::arm().fp16; }
  static constexpr bool sums_in_f16 = true;
  using Base = Neon;
  using Kernels = TypeList<detail::NeonHalfSums>;
  using Floats = Base::Floats;
  using Integers = Base::Integers;
  using Dots = void;
};

}  // namespace isa
}  // namespace graft::gemm
