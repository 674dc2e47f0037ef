#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

namespace graft::onnx::detail {

/// How many nodes ahead to prefetch.
inline constexpr std::size_t lookahead = 8;

/// A flat hash table whose keys are views. Entries lie in the order they were added, which is about the order
/// in which a graph asks for them.
template <class Value>
class NameTable {
 public:
  void reserve(std::size_t count) {
    entries_.reserve(count);
    if (!has_room_for(count)) rehash(std::bit_ceil(count + count / 2 + 8));
  }

  /// Null if there is none. Good until the next `insert`.
  const Value* find(std::string_view name) const {
    if (entries_.empty()) return nullptr;
    const Slot& slot = slots_[position_of(name, hash_of(name))];
    return slot.entry == 0 ? nullptr : &entries_[slot.entry - 1].value;
  }

  /// Says that `name` will be inserted soon. In a large table, waiting for its slot is most of the cost.
  void prefetch(std::string_view name) const {
    if (!slots_.empty()) __builtin_prefetch(&slots_[hash_of(name) & (slots_.size() - 1)]);
  }

  /// The value under `name`, and whether it is the new one.
  std::pair<Value*, bool> insert(std::string_view name, Value value) {
    if (!has_room_for(entries_.size() + 1)) rehash(std::max<std::size_t>(16, 2 * slots_.size()));
    const std::uint32_t hash = hash_of(name);
    Slot& slot = slots_[position_of(name, hash)];
    if (slot.entry != 0) return {&entries_[slot.entry - 1].value, false};
    entries_.push_back({name, std::move(value)});
    slot = {hash, static_cast<std::uint32_t>(entries_.size())};
    return {&entries_.back().value, true};
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    /// Counted from 1.
    std::uint32_t entry = 0;
  };

  struct Entry {
    std::string_view name;
    Value value;
  };

  static std::uint32_t hash_of(std::string_view name) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>()(name));
  }

  bool has_room_for(std::size_t count) const { return count + count / 2 < slots_.size(); }

  std::size_t position_of(std::string_view name, std::uint32_t hash) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t position = hash & mask;; position = (position + 1) & mask) {
      const Slot& slot = slots_[position];
      if (slot.entry == 0 || (slot.hash == hash && entries_[slot.entry - 1].name == name)) return position;
    }
  }

  void rehash(std::size_t size) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(size))) {
      if (slot.entry != 0) slots_[position_of(entries_[slot.entry - 1].name, slot.hash)] = slot;
    }
  }

  std::vector<Slot> slots_;
  std::vector<Entry> entries_;
};

}  // namespace graft::onnx::detail
