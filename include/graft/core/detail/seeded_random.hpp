#pragma once

#include <cstdint>

namespace graft::detail {

/// SplitMix64, since the standard library's distributions differ between platforms.
class SeededRandom {
 public:
  explicit SeededRandom(std::uint64_t seed) : state_(seed) {}

  /// In [0, 2^bits).
  std::int64_t next(int bits) {
    std::uint64_t word = state_ += 0x9e3779b97f4a7c15U;
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9U;
    word = (word ^ (word >> 27)) * 0x94d049bb133111ebU;
    return static_cast<std::int64_t>((word ^ (word >> 31)) >> (64 - bits));
  }

 private:
  std::uint64_t state_;
};

}  // namespace graft::detail
