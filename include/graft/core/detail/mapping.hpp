#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace graft::detail {

/// The deleter of a file's read-only mapping, by which an owner is known to be one.
struct Unmap {
  std::size_t size;

  void operator()(void* address) const { ::munmap(address, size); }
};

/// Lets bytes of a mapped file stop counting as this process's memory. They can still be read, and then come
/// back from the file. Other bytes are left alone.
inline void release_pages(std::span<const std::byte> bytes, const std::shared_ptr<const void>& owner) {
  if (!std::get_deleter<Unmap>(owner)) return;
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(bytes.data()) % page;
  if (bytes.size() < skipped + page) return;
  ::madvise(const_cast<std::byte*>(bytes.data()) + skipped, (bytes.size() - skipped) / page * page,
            MADV_DONTNEED);
}

}  // namespace graft::detail
