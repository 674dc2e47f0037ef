#pragma once

// What this processor can run. Each answer is found once.

#include <cstdint>
#include <graft/core/detail/system/processor.hpp>

namespace graft::gemm::detail {

#if defined(__x86_64__)
inline constexpr bool is_x86 = true, is_arm = false;
#elif defined(__aarch64__)
inline constexpr bool is_x86 = false, is_arm = true;
#else
inline constexpr bool is_x86 = false, is_arm = false;
#endif

/// Each is true only if those that it builds on are.
struct X86Features {
  bool avx2 = false;
  bool avx_vnni = false;
  bool avx512 = false;
  bool avx512_vnni = false;
  bool avx512_bf16 = false;
  bool amx = false;
};

#if defined(__x86_64__)
struct CpuidLeaf {
  std::uint32_t a = 0, b = 0, c = 0, d = 0;

  CpuidLeaf(std::uint32_t leaf, std::uint32_t part) {
    asm("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(leaf), "c"(part));
  }
};

/// The kinds of registers that the operating system saves, a bit for each.
inline std::uint32_t saved_registers() {
  std::uint32_t low = 0;
  asm volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
  return low;
}

inline X86Features read_x86_features() {
  __builtin_cpu_init();  // the caller may be a static initialiser
  X86Features has;
  has.avx2 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("f16c");
  if (!has.avx2) return has;
  // Not every compiler's library knows the newer ones by name.
  const CpuidLeaf extended(7, 0), further(7, 1);
  const auto all = [](std::uint32_t word, std::uint32_t bits) { return (word & bits) == bits; };
  has.avx_vnni = extended.a >= 1 && all(further.a, 1U << 4);
  has.avx512 = __builtin_cpu_supports("avx512f");
  has.avx512_vnni = has.avx512 && __builtin_cpu_supports("avx512vnni");
  has.avx512_bf16 = has.avx512_vnni && extended.a >= 1 && all(further.a, 1U << 5);
  has.amx =
      has.avx512_bf16 && all(extended.d, 1U << 22 | 1U << 24 | 1U << 25) && all(saved_registers(), 3U << 17);
#if defined(GRAFT_EMULATE_AVX512)
  has.avx512 = has.avx512_vnni = has.avx512_bf16 = true;
#endif
  return has;
}
#else
inline X86Features read_x86_features() { return {}; }
#endif

inline const X86Features& x86() {
  static const X86Features features = read_x86_features();
  return features;
}

inline const graft::detail::os::ArmFeatures& arm() {
  static const auto features = graft::detail::os::arm_features();
  return features;
}

}  // namespace graft::gemm::detail
