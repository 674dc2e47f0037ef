#pragma once

// What only the operating system can say about the processor.

#include <cstddef>
#include <cstdint>
#include <graft/core/detail/system/windows_api.hpp>

#if defined(__APPLE__)
#include <sys/sysctl.h>
#elif defined(__linux__)
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace graft::detail::os {

#ifdef __APPLE__
/// 0 if there is no such entry. Those of 32 bits fill the low half.
inline std::int64_t system_number(const char* name) {
  std::int64_t value = 0;
  std::size_t size = sizeof value;
  return ::sysctlbyname(name, &value, &size, nullptr, 0) == 0 ? value : 0;
}
#endif

/// The bytes that one core can count on, or 0 where the system does not say.
inline std::int64_t second_level_cache() {
#if defined(__APPLE__)
  const std::int64_t sharers = system_number("hw.perflevel0.cpusperl2");
  return sharers > 0 ? system_number("hw.perflevel0.l2cachesize") / sharers : system_number("hw.l2cachesize");
#elif defined(_SC_LEVEL2_CACHE_SIZE)
  return ::sysconf(_SC_LEVEL2_CACHE_SIZE);
#else
  return 0;
#endif
}

/// All are false on another architecture.
struct ArmFeatures {
  bool fp16 = false;
  bool dot = false;
  bool i8mm = false;
  bool bf16 = false;
  bool sve = false;
  bool sme = false;
};

// Older headers do not name all of these numbers.
inline ArmFeatures arm_features() {
#if !defined(__aarch64__)
  return {};
#elif defined(__APPLE__)
  const auto has = [](const char* name) { return system_number(name) != 0; };
  return {.fp16 = has("hw.optional.arm.FEAT_FP16"),
          .dot = has("hw.optional.arm.FEAT_DotProd"),
          .i8mm = has("hw.optional.arm.FEAT_I8MM"),
          .bf16 = has("hw.optional.arm.FEAT_BF16"),
          .sme = has("hw.optional.arm.FEAT_SME")};
#elif defined(__linux__)
  const auto has = [](unsigned long word, int bit) { return (::getauxval(word) >> bit & 1) != 0; };
  return {.fp16 = has(AT_HWCAP, 10),
          .dot = has(AT_HWCAP, 20),
          .i8mm = has(AT_HWCAP2, 13),
          .bf16 = has(AT_HWCAP2, 14),
          .sve = has(AT_HWCAP, 22),
          .sme = has(AT_HWCAP2, 23)};
#elif defined(_WIN32)
  constexpr DWORD dot = 43;
  return {.dot = ::IsProcessorFeaturePresent(dot) != 0};
#else
  return {};
#endif
}

/// Asks that the process may use AMX's registers. Linux ends one that uses them unasked.
inline bool request_tile_registers() {
#if defined(__linux__) && defined(__x86_64__)
  constexpr long request_permission = 0x1023, tile_data = 18;
  return ::syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
#else
  return true;
#endif
}

}  // namespace graft::detail::os
