#pragma once

#include <cstddef>
#include <graft/core/detail/system/memory.hpp>
#include <memory>
#include <new>

namespace graft::detail {

inline constexpr std::size_t huge_page_bytes = std::size_t{1} << 21;

struct AlignedDelete {
  std::align_val_t alignment{};

  void operator()(void* memory) const { ::operator delete(memory, alignment); }
};

using AlignedBytes = std::unique_ptr<std::byte, AlignedDelete>;

/// Uninitialised bytes. A large block asks for huge pages, since page faults and TLB misses would cost as
/// much as the work that is done in it.
inline AlignedBytes allocate_aligned(std::size_t size, std::size_t least_alignment) {
  const bool is_large = size >= huge_page_bytes;
  const std::align_val_t alignment{is_large ? huge_page_bytes : least_alignment};
  AlignedBytes bytes(static_cast<std::byte*>(::operator new(size, alignment)), {alignment});
  if (is_large) os::prefer_huge_pages({bytes.get(), size / huge_page_bytes * huge_page_bytes});
  return bytes;
}

}  // namespace graft::detail
