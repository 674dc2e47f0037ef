#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <graft/gemm/detail/packing.hpp>
#include <memory>
#include <new>

namespace graft::gemm::detail {

struct AlignedDelete {
  std::align_val_t alignment{};

  void operator()(void* memory) const { ::operator delete(memory, alignment); }
};

/// Uninitialised bytes that start on a cache line.
using Buffer = std::unique_ptr<std::byte, AlignedDelete>;

/// A large buffer asks for huge pages, since a kernel reads many parts of it side by side.
inline Buffer allocate(Index size) {
  constexpr std::size_t huge_page = 2 << 20;
  const auto bytes = static_cast<std::size_t>(size);
  const std::align_val_t alignment{bytes >= huge_page ? huge_page : cache_line_bytes};
  Buffer buffer(static_cast<std::byte*>(::operator new(bytes, alignment)), {alignment});
#if defined(MADV_HUGEPAGE)
  if (bytes >= huge_page) ::madvise(buffer.get(), bytes / huge_page * huge_page, MADV_HUGEPAGE);
#endif
  return buffer;
}

enum class Scratch { operands, sums };

/// The calling thread's room for one purpose. It only grows, so a repeated product allocates nothing.
template <Scratch Purpose>
std::byte* thread_scratch(Index size) {
  // Apart from its owner, so that it is still readable by destructors that run after the owner's.
  thread_local struct {
    std::byte* start;
    Index capacity;
    bool thread_is_ending;
  } room;
  struct Owner {
    Buffer buffer;
    ~Owner() { room = {nullptr, 0, true}; }
  };
  if (size <= room.capacity) return room.start;
  if (room.thread_is_ending) {
    room.start = allocate(size).release();
  } else {
    thread_local Owner owner;
    owner.buffer = allocate(size);
    room.start = owner.buffer.get();
  }
  room.capacity = size;
  return room.start;
}

}  // namespace graft::gemm::detail
