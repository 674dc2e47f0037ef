#include <algorithm>
#include <cstdlib>
#include <new>
#include <support/allocations.hpp>

thread_local std::size_t graft::test::allocations = 0;
thread_local std::size_t graft::test::allocated_bytes = 0;
thread_local std::size_t graft::test::releases = 0;

// A sanitizer has its own of each form, so all that pair up are replaced. It still watches malloc.
[[gnu::noinline]] void* operator new(std::size_t size, std::align_val_t alignment) {
  ++graft::test::allocations;
  graft::test::allocated_bytes += size;
  void* memory = nullptr;
  const std::size_t multiple = std::max(static_cast<std::size_t>(alignment), alignof(std::max_align_t));
  if (::posix_memalign(&memory, multiple, size) != 0) throw std::bad_alloc();
  return memory;
}
void* operator new(std::size_t size) { return operator new(size, std::align_val_t{1}); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  ++graft::test::allocations;
  graft::test::allocated_bytes += size;
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept {
  if (memory != nullptr) ++graft::test::releases;
  std::free(memory);
}
void operator delete(void* memory, std::size_t) noexcept { operator delete(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { operator delete(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { operator delete(memory); }
