#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <graft/core/type_id.hpp>
#include <span>

namespace graft::detail {

/// Sends each of a fixed set of ids to a slot of its own. Other ids land anywhere, so callers compare keys.
struct PerfectHashView {
  const std::uint64_t* multipliers = nullptr;
  std::size_t group_mask = 0;
  int shift = 0;

  constexpr std::size_t slot(TypeId id) const {
    const auto key = static_cast<std::uint64_t>(id);
    return (key * multipliers[key & group_mask]) >> shift;
  }
};

/// Splits the keys into groups by their low bits, then finds each group a multiplier that avoids the slots
/// taken so far. With the table at most half full, a few tries do.
template <std::size_t MaxKeys>
class PerfectHash {
 public:
  static constexpr std::size_t slot_count = std::bit_ceil(2 * MaxKeys + 2);

  /// The keys must be distinct.
  constexpr explicit PerfectHash(std::span<const TypeId> keys) {
    std::array<bool, slot_count> taken{};
    for (std::size_t group = 0; group < group_count; ++group) {
      std::array<TypeId, MaxKeys + 1> members{};
      std::size_t size = 0;
      for (const TypeId key : keys) {
        if (static_cast<std::uint64_t>(key) % group_count == group) members[size++] = key;
      }
      do {
        multipliers_[group] = mix(multipliers_[group], group) | 1;
      } while (!claim(std::span(members).first(size), taken));
    }
  }

  constexpr PerfectHashView view() const {
    return {multipliers_.data(), group_count - 1, 64 - std::countr_zero(slot_count)};
  }

 private:
  static constexpr std::size_t group_count = std::bit_ceil(MaxKeys / 4 + 1);

  constexpr bool claim(std::span<const TypeId> keys, std::array<bool, slot_count>& taken) const {
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (taken[view().slot(keys[i])]) {
        for (const TypeId claimed : keys.first(i)) taken[view().slot(claimed)] = false;
        return false;
      }
      taken[view().slot(keys[i])] = true;
    }
    return true;
  }

  std::array<std::uint64_t, group_count> multipliers_{};
};

}  // namespace graft::detail
