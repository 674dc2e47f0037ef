#pragma once

#include <cstddef>
#include <graft/gemm/detail/packing.hpp>
#include <memory>
#include <new>

namespace graft::gemm::detail {

struct AlignedDelete {
  void operator()(void* memory) const { ::operator delete(memory, std::align_val_t{cache_line_bytes}); }
};

/// Uninitialised elements that start on a cache line.
template <class T>
using Buffer = std::unique_ptr<T, AlignedDelete>;

template <class T>
Buffer<T> allocate(Index size) {
  const std::size_t bytes = static_cast<std::size_t>(size) * sizeof(T);
  return Buffer<T>(static_cast<T*>(::operator new(bytes, std::align_val_t{cache_line_bytes})));
}

/// The calling thread's room for packed blocks. It only grows, so a repeated product allocates nothing.
template <class T>
T* thread_scratch(Index size) {
  thread_local Buffer<T> buffer;
  thread_local Index capacity = 0;
  if (size > capacity) {
    buffer = allocate<T>(size);
    capacity = size;
  }
  return buffer.get();
}

}  // namespace graft::gemm::detail
