#pragma once

#include <graft/core/type_id.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace graft {

/// Values of any types, found by their type and an optional key. A copy shares the values, so they are
/// read-only: to change one, set it again.
class UserData {
 public:
  /// Replaces any value of that type and key.
  template <class T>
  void set(T value, std::string_view key = {}) {
    store({type_id<T>, std::string(key), std::make_shared<const T>(std::move(value))});
  }

  /// Null if there is none.
  template <class T>
  const T* get(std::string_view key = {}) const {
    const std::size_t index = find(type_id<T>, key);
    return index < entries_.size() ? static_cast<const T*>(entries_[index].value.get()) : nullptr;
  }

  template <class T>
  bool has(std::string_view key = {}) const {
    return get<T>(key) != nullptr;
  }

  template <class T>
  void erase(std::string_view key = {}) {
    std::erase_if(entries_, [&](const Entry& entry) { return entry.type == type_id<T> && entry.key == key; });
  }

  bool empty() const { return entries_.empty(); }

  /// Takes those of `other`'s values that have no counterpart here.
  void inherit(const UserData& other) {
    for (const Entry& entry : other.entries_) {
      if (find(entry.type, entry.key) == entries_.size()) store(entry);
    }
  }

 private:
  struct Entry {
    TypeId type{};
    std::string key;
    std::shared_ptr<const void> value;
  };

  std::size_t find(TypeId type, std::string_view key) const {
    std::size_t index = 0;
    while (index < entries_.size() && (entries_[index].type != type || entries_[index].key != key)) ++index;
    return index;
  }

  [[gnu::cold]] void store(const Entry& entry) {
    const std::size_t index = find(entry.type, entry.key);
    if (index == entries_.size()) entries_.push_back(entry);
    entries_[index].value = entry.value;
  }

  std::vector<Entry> entries_;
};

}  // namespace graft
