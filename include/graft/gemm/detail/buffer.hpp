#pragma once

#include <algorithm>
#include <cstddef>
#include <graft/core/detail/aligned_bytes.hpp>
#include <graft/gemm/detail/packing.hpp>

namespace graft::gemm::detail {

/// Uninitialised bytes that start on a cache line.
using Buffer = graft::detail::AlignedBytes;

inline Buffer allocate(Index size) {
  return graft::detail::allocate_aligned(static_cast<std::size_t>(size), cache_line_bytes);
}

enum class Scratch { operands, sums };

/// The calling thread's room for one purpose. It only grows, so a repeated product allocates nothing.
/// Once an ending thread has given that room up, `spare` holds the bytes instead.
template <Scratch Purpose>
std::byte* thread_scratch(Index size, Buffer& spare) {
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
    spare = allocate(size);
    return spare.get();
  }
  thread_local Owner owner;
  // A decoder's products grow by one row at a time.
  const Index capacity = std::max(size, room.capacity + room.capacity / 4);
  owner.buffer = allocate(capacity);
  room.start = owner.buffer.get();
  room.capacity = capacity;
  return room.start;
}

}  // namespace graft::gemm::detail
