#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/core/detail/system/windows_api.hpp>
#include <span>

#ifndef _WIN32
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace graft::detail::os {

inline std::uint64_t physical_memory() {
#ifdef _WIN32
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  return ::GlobalMemoryStatusEx(&status) != 0 ? status.ullTotalPhys : 0;
#else
  return static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) *
         static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
#endif
}

inline void prefer_huge_pages([[maybe_unused]] std::span<std::byte> bytes) {
#ifdef MADV_HUGEPAGE
  ::madvise(bytes.data(), bytes.size(), MADV_HUGEPAGE);
#endif
}

/// Asks for the pages of bytes that will soon be written in one call, which costs far less than a fault for
/// each.
inline void prefault([[maybe_unused]] std::span<std::byte> bytes) {
#ifdef MADV_POPULATE_WRITE
  const std::size_t before =
      reinterpret_cast<std::uintptr_t>(bytes.data()) % static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  ::madvise(bytes.data() - before, before + bytes.size(), MADV_POPULATE_WRITE);
#endif
}

/// The whole pages among these bytes of a mapped file stop counting as this process's memory.
inline void release_mapped([[maybe_unused]] std::span<const std::byte> bytes) {
#ifndef _WIN32
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(bytes.data()) % page;
  if (bytes.size() < skipped + page) return;
  ::madvise(const_cast<std::byte*>(bytes.data()) + skipped, (bytes.size() - skipped) / page * page,
            MADV_DONTNEED);
#endif
}

}  // namespace graft::detail::os
