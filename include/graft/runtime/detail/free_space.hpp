#pragma once

#include <graft/runtime/detail/routine.hpp>
#include <map>
#include <set>
#include <utility>

namespace graft::detail::fast {

/// The places of an arena that are not in use: gaps, and everything past the last place that is.
class FreeSpace {
 public:
  /// The lowest place that has room for `size` bytes, which are then in use.
  Index take(Index size) {
    const auto gap = lowest_gap_for(size);
    if (gap == sizes_.end()) return std::exchange(end_, end_ + size);
    const auto [place, room] = remove(gap);
    if (room > size) add(place + size, room - size);
    return place;
  }

  void give_back(Index place, Index size) {
    Index end = place + size;
    if (const auto after = sizes_.find(end); after != sizes_.end()) end += remove(after).second;
    if (auto before = sizes_.lower_bound(place); before != sizes_.begin()) {
      --before;
      if (before->first + before->second == place) place = remove(before).first;
    }
    if (end == end_) {
      end_ = place;
    } else {
      add(place, end - place);
    }
  }

 private:
  using Gap = std::map<Index, Index>::const_iterator;

  /// Of gaps of very many sizes only the tightest compete, which bounds the work.
  Gap lowest_gap_for(Index size) const {
    constexpr int most_sizes = 64;
    Index lowest = end_;
    auto gap = by_size_.lower_bound({size, 0});
    for (int tried = 0; tried < most_sizes && gap != by_size_.end(); ++tried) {
      lowest = std::min(lowest, gap->second);
      gap = by_size_.lower_bound({gap->first + 1, 0});
    }
    return sizes_.find(lowest);
  }

  void add(Index place, Index size) {
    sizes_.emplace(place, size);
    by_size_.emplace(size, place);
  }

  /// Gives its place and its size.
  std::pair<Index, Index> remove(Gap gap) {
    const auto [place, size] = *gap;
    by_size_.erase({size, place});
    sizes_.erase(gap);
    return {place, size};
  }

  /// Of each gap, by its place. No gap touches another, or `end_`.
  std::map<Index, Index> sizes_;
  /// The size and the place of each.
  std::set<std::pair<Index, Index>> by_size_;
  Index end_ = 0;
};

}  // namespace graft::detail::fast
