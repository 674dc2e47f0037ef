#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <graft/core/detail/system/processor.hpp>
#include <graft/core/error.hpp>
#include <string_view>

namespace graft::gemm {

/// What a kernel is written for. A set whose name has a suffix adds kernels for one element type only. The
/// list may grow.
enum class InstructionSet : std::uint8_t {
  portable,
  neon,
  avx2,
  avx512,
  neon_fp16,
  neon_dot,
  neon_i8mm,
  avx512_vnni,
};

/// All of them, the more preferred later.
inline constexpr std::array instruction_sets{InstructionSet::portable,  InstructionSet::neon,
                                             InstructionSet::avx2,      InstructionSet::avx512,
                                             InstructionSet::neon_fp16, InstructionSet::neon_dot,
                                             InstructionSet::neon_i8mm, InstructionSet::avx512_vnni};

/// "avx2". MLGO tables use this as the device name.
constexpr std::string_view to_string(InstructionSet set) {
  constexpr std::array<std::string_view, instruction_sets.size()> names{
      "portable", "neon", "avx2", "avx512", "neon-fp16", "neon-dot", "neon-i8mm", "avx512-vnni"};
  return names[static_cast<std::size_t>(set)];
}

namespace detail {

/// The set whose kernels serve an element type for which `set` adds none.
constexpr InstructionSet base_of(InstructionSet set) {
  using enum InstructionSet;
  constexpr std::array<InstructionSet, instruction_sets.size()> bases{portable, portable, portable, avx2,
                                                                      neon,     neon,     neon,     avx512};
  return bases[static_cast<std::size_t>(set)];
}

#if defined(__x86_64__)

inline bool processor_has(InstructionSet set) {
  __builtin_cpu_init();  // the caller may be a static initialiser
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("f16c"))
    return false;
#if defined(GRAFT_EMULATE_AVX512)
  if (set == InstructionSet::avx512 || set == InstructionSet::avx512_vnni) return true;
#endif
  if (set == InstructionSet::avx512) return __builtin_cpu_supports("avx512f");
  if (set == InstructionSet::avx512_vnni) return __builtin_cpu_supports("avx512vnni");
  return set == InstructionSet::avx2;
}

#elif defined(__aarch64__)

inline bool processor_has(InstructionSet set) {
  static const graft::detail::os::ArmFeatures features = graft::detail::os::arm_features();
  if (set == InstructionSet::neon_fp16) return features.fp16;
  if (set == InstructionSet::neon_dot) return features.dot;
  if (set == InstructionSet::neon_i8mm) return features.i8mm;
  return set == InstructionSet::neon;
}

#else

inline bool processor_has(InstructionSet) { return false; }

#endif

/// The last of `instruction_sets` that a value of GRAFT_MAX_ISA allows.
inline InstructionSet cap_named(const char* name) {
  if (name == nullptr || *name == '\0') return instruction_sets.back();
  for (const InstructionSet set : instruction_sets) {
    if (to_string(set) == name) return set;
  }
  graft::detail::fail("GRAFT_MAX_ISA is '", name, "', which is not one of ",
                      graft::detail::join(instruction_sets));
}

inline InstructionSet cap() {
  static const InstructionSet last = cap_named(std::getenv("GRAFT_MAX_ISA"));
  return last;
}

/// Throws unless `is_supported(set)`.
inline void require(InstructionSet set) {
  if (set != InstructionSet::portable && !processor_has(set))
    graft::detail::fail("this processor cannot run ", set, " kernels");
  if (set > cap()) graft::detail::fail("GRAFT_MAX_ISA is '", cap(), "', which rules out ", set, " kernels");
}

}  // namespace detail

/// Whether this processor and its operating system can run the set. The environment variable GRAFT_MAX_ISA,
/// which is read once, rules out the sets after the one that it names. Throws an Error if it names none.
inline bool is_supported(InstructionSet set) {
  return set <= detail::cap() && (set == InstructionSet::portable || detail::processor_has(set));
}

}  // namespace graft::gemm
