#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <graft/core/detail/aligned_bytes.hpp>
#include <string_view>
#include <vector>

namespace graft::detail::ir {

/// Pointer-aligned memory that is freed all at once. Nothing is reused, so a stale handle never sees another
/// node.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  void* allocate(std::size_t size) {
    size = (size + alignof(std::int64_t) - 1) & ~(alignof(std::int64_t) - 1);
    if (size > room_) grow(size);
    room_ -= size;
    next_ += size;
    return next_ - size;
  }

 private:
  [[gnu::noinline]] void grow(std::size_t needed) {
    block_size_ = std::min(2 * block_size_, huge_page_bytes);
    const std::size_t size = (needed + block_size_ - 1) / block_size_ * block_size_;
    next_ = blocks_.emplace_back(allocate_aligned(size, alignof(std::max_align_t))).get();
    room_ = size;
    // Small blocks mostly come from pages in use, and the largest are huge pages.
    if (size >= 32768 && size < huge_page_bytes) os::prefault({next_, size});
  }

  std::vector<AlignedBytes> blocks_;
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

}  // namespace graft::detail::ir
