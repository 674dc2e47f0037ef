#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace graft::legal::detail {

/// Splits vertices into the side of `source` and that of `sink` at the least cost, by the shortest augmenting
/// paths.
class MinCut {
 public:
  static constexpr std::size_t source = 0, sink = 1;
  static constexpr std::int64_t never = INT64_MAX / 2;

  std::size_t add_vertex() {
    arcs_of_.emplace_back();
    return arcs_of_.size() - 1;
  }

  /// What it costs if `from` is on the source's side and `to` is not.
  void charge(std::size_t from, std::size_t to, std::int64_t cost) {
    arcs_of_[from].push_back(arcs_.size());
    arcs_.push_back({to, cost});
    arcs_of_[to].push_back(arcs_.size());
    arcs_.push_back({from, 0});
  }

  /// Whether each vertex is on the source's side. Of the cheapest splits it takes that with the most there,
  /// or the fewest.
  std::vector<bool> solve(bool takes_most) {
    for (std::vector<std::size_t> via; (via = paths_from(source))[sink] != unreached;) {
      std::int64_t flow = never;
      for (std::size_t at = sink; at != source; at = arcs_[via[at] ^ 1].to)
        flow = std::min(flow, arcs_[via[at]].room);
      for (std::size_t at = sink; at != source; at = arcs_[via[at] ^ 1].to) {
        arcs_[via[at]].room -= flow;
        arcs_[via[at] ^ 1].room += flow;
      }
    }
    std::vector<bool> sides;
    for (const std::size_t arc : paths_from(takes_most ? sink : source))
      sides.push_back((arc == unreached) == takes_most);
    return sides;
  }

 private:
  struct Arc {
    std::size_t to;
    std::int64_t room;
  };

  static constexpr std::size_t unreached = SIZE_MAX;

  /// The arc by which each vertex is reached. From the sink, arcs are followed backwards.
  std::vector<std::size_t> paths_from(std::size_t start) const {
    std::vector<std::size_t> via(arcs_of_.size(), unreached), queue{start};
    via[start] = 0;
    for (std::size_t next = 0; next < queue.size(); ++next) {
      for (const std::size_t arc : arcs_of_[queue[next]]) {
        const std::size_t to = arcs_[arc].to;
        if (via[to] != unreached || arcs_[start == sink ? arc ^ 1 : arc].room == 0) continue;
        via[to] = arc;
        queue.push_back(to);
      }
    }
    return via;
  }

  /// In pairs: each arc, then its reverse.
  std::vector<Arc> arcs_;
  std::vector<std::vector<std::size_t>> arcs_of_ = std::vector<std::vector<std::size_t>>(2);
};

}  // namespace graft::legal::detail
