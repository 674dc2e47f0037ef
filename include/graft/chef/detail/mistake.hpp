#pragma once

#include <graft/chef/detail/row.hpp>

namespace graft::chef::detail {

/// A fault in a recipe. Only when one is reported is its position turned into a line and a column.
class Mistake : public Error {
 public:
  Mistake(std::string_view where, const std::string& cause) : Error(cause), position_(where.data()) {}

  /// Columns count characters, not bytes.
  Error placed(std::string_view recipe, const std::string& name) const {
    std::size_t line = 1;
    std::size_t column = 1;
    for (const char* next = recipe.data(); next < position_; ++next) {
      if (*next == '\n' || (*next == '\r' && (next + 1 == position_ || next[1] != '\n'))) {
        ++line;
        column = 1;
      } else if ((*next & 0xc0) != 0x80) {
        ++column;
      }
    }
    return {cat(name, ":", line, ":", column), what()};
  }

 private:
  const char* position_;
};

/// `where` is a view of the recipe.
template <class... Parts>
[[noreturn]] void refuse(std::string_view where, const Parts&... cause) {
  throw Mistake(where, cat(cause...));
}

/// Quoted, and cut if it is long.
inline std::string excerpt(std::string_view text) {
  std::size_t length = 120;
  if (text.size() <= length) return quote(text);
  while (length > 0 && (text[length] & 0xc0) == 0x80) --length;
  return quote(cat(text.substr(0, length), "..."));
}

/// Edits that turn one into the other. A change of case costs a quarter of any other.
inline std::size_t distance(std::string_view from, std::string_view to) {
  constexpr std::size_t edit = 4;
  std::vector<std::size_t> costs(to.size() + 1);
  for (std::size_t j = 0; j < costs.size(); ++j) costs[j] = j * edit;
  for (const char removed : from) {
    std::size_t diagonal = costs[0];
    costs[0] += edit;
    for (std::size_t j = 0; j < to.size(); ++j) {
      const char added = to[j];
      const std::size_t change = removed == added ? 0
                                 : graft::detail::lower_case(removed) == graft::detail::lower_case(added)
                                     ? 1
                                     : edit;
      const std::size_t best = std::min({diagonal + change, costs[j] + edit, costs[j + 1] + edit});
      diagonal = costs[j + 1];
      costs[j + 1] = best;
    }
  }
  return costs.back();
}

[[noreturn]] inline void refuse_unknown(std::string_view where, std::string_view what, std::string_view name,
                                        std::span<const std::string_view> known) {
  constexpr std::size_t compared = 256;
  if (known.empty()) refuse(where, "unknown ", what, " ", excerpt(name), "; there are none here");
  std::string_view nearest;
  std::size_t least = SIZE_MAX;
  for (const std::string_view candidate : known) {
    const std::size_t cost = distance(name.substr(0, compared), candidate.substr(0, compared));
    if (cost < least) nearest = candidate;
    least = std::min(least, cost);
  }
  refuse(where, "unknown ", what, " ", excerpt(name), "; did you mean ", excerpt(nearest), "?");
}

}  // namespace graft::chef::detail
