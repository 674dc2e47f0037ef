#pragma once

// From a node's type to the rules rooted at it. The rule list is unpacked once into arrays, and the rest is
// ordinary loops at compile time, which costs far less than filtering the list for each node type.

#include <array>
#include <graft/core/detail/perfect_hash.hpp>
#include <graft/rewrite/detail/operand_filter.hpp>
#include <graft/rewrite/pass_info.hpp>
#include <span>
#include <utility>

namespace graft::detail::rewrites {

struct Bucket {
  TypeId key{};
  std::uint32_t first = 0;
  std::uint32_t size = 0;
  /// Without an operand of one of these types, none of its rules can match.
  TypeBits wanted = 0;
};

struct Candidate {
  OperandFilter filter;
  std::size_t rule = 0;
};

struct Dispatch {
  PerfectHashView hash;
  const Bucket* buckets = nullptr;
  const Candidate* candidates = nullptr;
  /// The rules that take any root. Every other bucket holds them too, in their place.
  Bucket fallback;
  std::size_t rule_count = 0;

  constexpr const Bucket& bucket_for(TypeId id) const {
    const Bucket& slot = buckets[hash.slot(id)];
    return slot.key == id ? slot : fallback;
  }
};

struct RootEntry {
  TypeId id{};
  std::string_view name;
};

template <class Roots>
inline constexpr std::array<RootEntry, 0> root_entries{};
template <class... Roots>
inline constexpr std::array<RootEntry, sizeof...(Roots)> root_entries<Pack<Roots...>>{
    {{type_id<Roots>, qualified_name<Roots>}...}};

template <class R>
inline constexpr std::span<const RootEntry> roots_of =
    root_entries<typename std::remove_cvref_t<decltype(R::pattern)>::Roots>;

constexpr bool has_root(std::span<const RootEntry> roots, TypeId id) {
  for (const RootEntry& root : roots) {
    if (root.id == id) return true;
  }
  return false;
}

template <class... Rules>
class DispatchTable {
  static constexpr std::array<std::span<const RootEntry>, sizeof...(Rules)> roots{roots_of<Rules>...};
  static constexpr std::array<OperandFilter, sizeof...(Rules)> filters{
      operand_filter<std::remove_cvref_t<decltype(Rules::pattern)>>...};
  // Loops, since clang's folds take at most 256 terms.
  static constexpr std::size_t count(std::size_t (*of_rule)(std::span<const RootEntry>)) {
    std::size_t total = 0;
    for (const auto rule : roots) total += of_rule(rule);
    return total;
  }

  static constexpr std::size_t root_count = count([](auto rule) { return rule.size(); });
  static constexpr std::size_t wildcard_count =
      count([](auto rule) { return std::size_t{has_root(rule, type_id<AnyRoot>)}; });

  struct Keys {
    std::array<TypeId, root_count + 1> ids{};
    std::array<std::string_view, root_count + 1> names{};
    std::size_t size = 0;
    bool collide = false;
  };

  static constexpr Keys keys = [] {
    Keys found;
    for (const auto rule : roots) {
      for (const RootEntry& root : rule) {
        std::size_t index = 0;
        while (index < found.size && found.ids[index] != root.id) ++index;
        found.collide = found.collide || (index < found.size && found.names[index] != root.name);
        found.ids[index] = root.id;
        found.names[index] = root.name;
        found.size = std::max(found.size, index + 1);
      }
    }
    return found;
  }();
  static_assert(!keys.collide,
                "graft: the names of two node types have the same hash, so one must be renamed");

  static constexpr PerfectHash<keys.size> hash{std::span(keys.ids).first(keys.size)};

  struct Buckets {
    std::array<Bucket, hash.slot_count> by_slot{};
    std::array<Candidate, root_count + (keys.size + 1) * wildcard_count + 1> candidates{};
    Bucket fallback;

    /// Calls `visit(bucket, rule)` in the rules' order. A rule that names a type twice is visited twice.
    constexpr void for_each_entry(const auto& visit) {
      for (std::size_t rule = 0; rule != roots.size(); ++rule) {
        const bool takes_any = has_root(roots[rule], type_id<AnyRoot>);
        if (takes_any) visit(fallback, rule);
        for (std::size_t i = 0; i != (takes_any ? keys.size : roots[rule].size()); ++i)
          visit(by_slot[hash.view().slot(takes_any ? keys.ids[i] : roots[rule][i].id)], rule);
      }
    }
  };

  // A counting sort, since going through the rules once for each type passes clang's limit on steps.
  static constexpr Buckets buckets = [] {
    Buckets table;
    table.for_each_entry([](Bucket& bucket, std::size_t) { ++bucket.size; });
    std::uint32_t used = std::exchange(table.fallback.size, 0);
    for (std::size_t i = 0; i != keys.size; ++i) {
      Bucket& bucket = table.by_slot[hash.view().slot(keys.ids[i])];
      used += std::exchange(bucket, {keys.ids[i], used, 0}).size;
    }
    table.for_each_entry([&](Bucket& bucket, std::size_t rule) {
      bucket.wanted |= filters[rule].call != every_type ? filters[rule].call : filters[rule].other;
      if (bucket.size == 0 || table.candidates[bucket.first + bucket.size - 1].rule != rule)
        table.candidates[bucket.first + bucket.size++] = {filters[rule], rule};
    });
    return table;
  }();

 public:
  static constexpr Dispatch dispatch{hash.view(), buckets.by_slot.data(), buckets.candidates.data(),
                                     buckets.fallback, sizeof...(Rules)};
};

}  // namespace graft::detail::rewrites
