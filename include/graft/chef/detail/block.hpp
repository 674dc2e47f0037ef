#pragma once

#include <graft/chef/detail/scanner.hpp>

namespace graft::chef::detail {

/// A value that the parser has checked. `source` is a view of the recipe.
struct Scalar {
  std::string_view source;
  Bits bits = 0;

  /// Of a string.
  std::string text() const {
    std::string value;
    Scanner(source).string(value);
    return value;
  }
};

/// A parsed recipe, or a block in one.
struct Block {
  /// All that was given for one field.
  struct Entry {
    std::string_view name;
    std::vector<Scalar> scalars = {};
    std::vector<Block> blocks = {};
  };

  std::string_view source;  ///< the block's name in the recipe
  std::vector<Entry> entries = {};

  const Entry* find(std::string_view name) const {
    for (const Entry& entry : entries)
      if (entry.name == name) return &entry;
    return nullptr;
  }

  bool has(std::string_view name) const { return find(name) != nullptr; }

  std::span<const Scalar> scalars(std::string_view name) const {
    const Entry* entry = find(name);
    return entry != nullptr ? std::span<const Scalar>(entry->scalars) : std::span<const Scalar>();
  }

  std::span<const Block> blocks(std::string_view name) const {
    const Entry* entry = find(name);
    return entry != nullptr ? std::span<const Block>(entry->blocks) : std::span<const Block>();
  }

  /// A missing block reads as an empty one.
  const Block& block(std::string_view name) const {
    static const Block empty{};
    return has(name) ? blocks(name).front() : empty;
  }

  Bits number(std::string_view name, Bits fallback = 0) const {
    return has(name) ? scalars(name).front().bits : fallback;
  }
  std::string text(std::string_view name) const {
    return has(name) ? scalars(name).front().text() : std::string();
  }

  std::vector<Bits> numbers(std::string_view name) const {
    std::vector<Bits> all;
    for (const Scalar& scalar : scalars(name)) all.push_back(scalar.bits);
    return all;
  }

  /// Where to report a fault in a field: at its value, or else at this block.
  std::string_view place(std::string_view name) const {
    return scalars(name).empty() ? source : scalars(name).front().source;
  }
};

}  // namespace graft::chef::detail
