#pragma once

// Changing single bytes seldom gets past a reader. What breaks inference and passes is a well-formed file
// with an odd size, axis or operator, so each format has a `mutate_NAME` that keeps its structure.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <map>
#include <random>
#include <string>
#include <vector>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace fuzz {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  std::size_t below(std::size_t count) { return engine_() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  auto& any_of(auto& items) {
    return *std::next(std::begin(items), static_cast<long>(below(std::size(items))));
  }

  /// Mostly small, and else at the edge of some type.
  std::int64_t integer() {
    static constexpr int powers[] = {6, 8, 12, 16, 20, 24, 30, 31, 31, 32, 40, 53, 62, 63, 63};
    if (one_in(6)) return 0;
    if (!one_in(3)) return static_cast<std::int64_t>(below(14)) - 4;
    const std::uint64_t edge = (std::uint64_t{1} << any_of(powers)) - below(2);
    return static_cast<std::int64_t>(one_in(4) ? 0 - edge : edge);
  }

  float real() {
    using Limits = std::numeric_limits<float>;
    static constexpr float odd[] = {
        0.5F, 1e-4F, 1e-30F, 1e30F, Limits::max(), Limits::infinity(), Limits::quiet_NaN()};
    return one_in(2) ? static_cast<float>(integer()) : one_in(4) ? -any_of(odd) : any_of(odd);
  }

  /// Overwrites one element of an array whose type is not known.
  void change_element(std::string& bytes) {
    const std::int64_t whole = integer();
    const float fraction = real();
    const std::size_t width = bytes.size() % 4 != 0 ? 1 : bytes.size() % 8 != 0 || one_in(2) ? 4 : 8;
    if (bytes.empty()) return;
    const void* value = width == 4 && one_in(3) ? static_cast<const void*>(&fraction) : &whole;
    std::memcpy(&bytes[below(bytes.size() / width) * width], value, width);
  }

 private:
  std::minstd_rand engine_;
};

/// Parts of earlier inputs, by the place where they stood.
template <class Part>
class Pool {
 public:
  /// Remembers `part`, and gives another that could stand there.
  Part exchange(const std::string& place, const Part& part, Dice& dice) {
    constexpr std::size_t most = 1024;
    std::vector<Part>& parts = parts_[place];
    (parts.size() < most ? parts.emplace_back(part) : dice.any_of(parts)) = part;
    return dice.any_of(parts);
  }

 private:
  std::map<std::string, std::vector<Part>> parts_;
};

/// Applies `change(bytes, dice)` once or a few times. Now and then libFuzzer's own mutations take its place.
std::size_t mutate(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed,
                   const auto& change) {
  Dice dice(seed);
  if (size == 0 || dice.one_in(6)) return LLVMFuzzerMutate(data, size, room);
  std::string bytes(reinterpret_cast<const char*>(data), size);
  do change(bytes, dice);
  while (dice.one_in(4));
  if (bytes.empty() || bytes.size() > room) return LLVMFuzzerMutate(data, size, room);
  std::copy(bytes.begin(), bytes.end(), data);
  return bytes.size();
}

}  // namespace fuzz
