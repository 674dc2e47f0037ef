#include <doctest/doctest.h>

#include <algorithm>
#include <graft/runtime/detail/free_space.hpp>
#include <random>
#include <vector>

TEST_CASE("an arena's free space gives the lowest place that has room") {
  using graft::detail::fast::FreeSpace;
  using graft::detail::fast::Index;
  std::mt19937 random(1);
  FreeSpace space;
  std::vector<char> is_used(4096);
  std::vector<std::pair<Index, Index>> taken;
  for (int step = 0; step < 3000; ++step) {
    if (random() % 100 < taken.size()) {
      std::swap(taken[random() % taken.size()], taken.back());
      const auto [place, size] = taken.back();
      taken.pop_back();
      space.give_back(place, size);
      std::fill_n(is_used.begin() + place, size, 0);
    } else {
      const Index size = 1 + static_cast<Index>(random() % 12);
      const auto lowest = std::search_n(is_used.begin(), is_used.end(), size, 0);
      REQUIRE(space.take(size) == lowest - is_used.begin());
      taken.emplace_back(lowest - is_used.begin(), size);
      std::fill_n(lowest, size, 1);
    }
  }
}
