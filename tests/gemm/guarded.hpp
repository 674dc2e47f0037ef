#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <new>
#include <span>

namespace graft::test {

enum class Touching : bool { start, end };

/// Elements between two inaccessible pages, touching one of them, so that a stray access is a crash.
template <class T>
class Guarded {
 public:
  Guarded(std::size_t count, Touching touching) {
    const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    const std::size_t bytes = count * sizeof(T);
    const std::size_t usable = (bytes + page - 1) / page * page;
    void* start = ::mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    mapping_ = {static_cast<std::byte*>(start), usable + 2 * page};
    if (usable != 0 && ::mprotect(mapping_.data() + page, usable, PROT_READ | PROT_WRITE) != 0)
      throw std::bad_alloc();
    std::byte* first = mapping_.data() + page + (touching == Touching::end ? usable - bytes : 0);
    values_ = {reinterpret_cast<T*>(first), count};
  }
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  ~Guarded() { ::munmap(mapping_.data(), mapping_.size()); }

  std::span<T> values() const { return values_; }

 private:
  std::span<std::byte> mapping_;
  std::span<T> values_;
};

}  // namespace graft::test
