#pragma once

#include <cstdint>
#include <string_view>

namespace graft::detail {

/// Folds `value` into `seed`. Never fed an address, so that results repeat between runs.
constexpr std::uint64_t mix(std::uint64_t seed, std::uint64_t value) {
  const std::uint64_t product = (seed ^ value) * 0x9e3779b97f4a7c15U + 0x632be59bd9b4e019U;
  return product ^ (product >> 29);
}

constexpr std::uint64_t hash_text(std::string_view text) {
  std::uint64_t hash = text.size();
  for (const char c : text) hash = mix(hash, static_cast<unsigned char>(c));
  return hash;
}

}  // namespace graft::detail
