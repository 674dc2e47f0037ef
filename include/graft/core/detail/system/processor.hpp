#pragma once

// What only the operating system can say about the processor.

#include <cstddef>
#include <cstdint>
#include <graft/core/detail/system/windows_api.hpp>

#if defined(__APPLE__)
#include <sys/sysctl.h>
#elif defined(__linux__)
#include <sys/auxv.h>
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

#ifdef __aarch64__

struct ArmFeatures {
  bool fp16 = false;
  bool dot = false;
  bool i8mm = false;
};

// Older headers do not name all of these numbers.
inline ArmFeatures arm_features() {
#if defined(__APPLE__)
  return {system_number("hw.optional.arm.FEAT_FP16") != 0, system_number("hw.optional.arm.FEAT_DotProd") != 0,
          system_number("hw.optional.arm.FEAT_I8MM") != 0};
#elif defined(__linux__)
  constexpr unsigned long fp16 = 1 << 10, dot = 1 << 20, i8mm = 1 << 13;
  return {(::getauxval(AT_HWCAP) & fp16) != 0, (::getauxval(AT_HWCAP) & dot) != 0,
          (::getauxval(AT_HWCAP2) & i8mm) != 0};
#elif defined(_WIN32)
  constexpr DWORD dot = 43;
  return {.dot = ::IsProcessorFeaturePresent(dot) != 0};
#else
  return {};
#endif
}

#endif

}  // namespace graft::detail::os
