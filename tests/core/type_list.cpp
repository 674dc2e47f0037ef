#include <doctest/doctest.h>

#include <boost/hana/filter.hpp>
#include <boost/hana/traits.hpp>
#include <graft/core/detail/perfect_hash.hpp>
#include <graft/core/type_list.hpp>
#include <set>

using namespace graft;

namespace zoo {
template <class T>
struct Cage {};
struct Renamed {
  static constexpr std::string_view name = "Other";
};
}  // namespace zoo

using Numbers = Join<TypeList<int, float>, TypeList<>, TypeList<char>>;
static_assert(std::is_same_v<Numbers, TypeList<int, float, char>>);
static_assert(std::is_same_v<Without<Numbers, float>, TypeList<int, char>>);
static_assert(std::is_same_v<decltype(boost::hana::filter(Numbers{}, boost::hana::traits::is_integral)),
                             TypeList<int, char>>);
static_assert(list_contains<Numbers, char> && !list_contains<Numbers, double>);
static_assert(qualified_name<zoo::Renamed> == "zoo::Renamed");
static_assert(short_name<zoo::Renamed> == "Other");
static_assert(short_name<zoo::Cage<zoo::Renamed>> == "Cage<zoo::Renamed>");

TEST_CASE("a perfect hash built at compile time separates 300 ids") {
  static constexpr auto keys = [] {
    std::array<TypeId, 300> ids{};
    for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = TypeId{detail::mix(detail::mix(1, i), 2)};
    return ids;
  }();
  static constexpr detail::PerfectHash<keys.size()> hash(keys);
  std::set<std::size_t> slots;
  for (const TypeId key : keys) slots.insert(hash.view().slot(key));
  CHECK(slots.size() == keys.size());
  CHECK(*slots.rbegin() < hash.slot_count);
}
