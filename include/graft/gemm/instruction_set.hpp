#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace graft::gemm {

/// What a kernel is written for. The list may grow.
enum class InstructionSet : std::uint8_t { portable, neon, avx2, avx512 };

/// All of them, the more preferred later.
inline constexpr std::array instruction_sets{InstructionSet::portable, InstructionSet::neon,
                                             InstructionSet::avx2, InstructionSet::avx512};

/// "avx2". MLGO tables use this as the device name.
constexpr std::string_view to_string(InstructionSet set) {
  constexpr std::array<std::string_view, instruction_sets.size()> names{"portable", "neon", "avx2", "avx512"};
  return names[static_cast<std::size_t>(set)];
}

/// Whether this processor and its operating system can run the set.
inline bool is_supported(InstructionSet set) {
#if defined(__x86_64__)
  __builtin_cpu_init();  // the caller may be a static initialiser
  if (set == InstructionSet::avx2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#if defined(GRAFT_EMULATE_AVX512)
  if (set == InstructionSet::avx512) return true;
#else
  if (set == InstructionSet::avx512) return __builtin_cpu_supports("avx512f");
#endif
#elif defined(__aarch64__)
  if (set == InstructionSet::neon) return true;
#endif
  return set == InstructionSet::portable;
}

}  // namespace graft::gemm
