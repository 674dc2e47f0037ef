#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>

namespace graft::detail {

/// Pointer-aligned memory that is freed all at once. Nothing is reused, so a stale handle never sees another
/// node.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  ~Arena() {
    while (newest_ != nullptr) {
      Block* older = newest_->older;
      std::free(newest_);
      newest_ = older;
    }
  }

  void* allocate(std::size_t size) {
    size = (size + alignof(void*) - 1) & ~(alignof(void*) - 1);
    if (size > room_) grow(size);
    room_ -= size;
    next_ += size;
    return next_ - size;
  }

 private:
  struct Block {
    Block* older;
  };

  static constexpr std::size_t huge_page = std::size_t{1} << 21;

  [[gnu::noinline]] void grow(std::size_t needed) {
    block_size_ = std::min(2 * block_size_, huge_page);
    const std::size_t size = (sizeof(Block) + needed + block_size_ - 1) / block_size_ * block_size_;
    void* block = std::aligned_alloc(block_size_ == huge_page ? huge_page : alignof(std::max_align_t), size);
    if (block == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    // On a large graph, page faults and TLB misses would cost as much as the rewriting.
    if (block_size_ == huge_page) ::madvise(block, size, MADV_HUGEPAGE);
#endif
    newest_ = new (block) Block{newest_};
    next_ = reinterpret_cast<std::byte*>(newest_ + 1);
    room_ = size - sizeof(Block);
  }

  Block* newest_ = nullptr;
  std::byte* next_ = nullptr;
  std::size_t room_ = 0;
  std::size_t block_size_ = 2048;
};

/// Text in an arena, in the space of one pointer.
class ArenaText {
 public:
  ArenaText() = default;
  ArenaText(Arena& arena, std::string_view text) {
    if (text.empty()) return;
    const auto size = static_cast<std::uint32_t>(text.size());
    start_ = static_cast<char*>(arena.allocate(sizeof size + size));
    std::memcpy(start_, &size, sizeof size);
    text.copy(start_ + sizeof size, size);
  }

  bool empty() const { return start_ == nullptr; }

  std::string_view view() const {
    if (empty()) return {};
    std::uint32_t size = 0;
    std::memcpy(&size, start_, sizeof size);
    return {start_ + sizeof size, size};
  }

 private:
  char* start_ = nullptr;
};

}  // namespace graft::detail
