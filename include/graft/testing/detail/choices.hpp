#pragma once

#include <graft/core/detail/seeded_random.hpp>
#include <graft/core/tensor.hpp>
#include <graft/testing/detail/namespace.hpp>
#include <initializer_list>
#include <vector>

namespace graft::testing::detail {

/// The random choices behind one sample. Made again with a few changed, they give a sample that is like it.
class Choices {
 public:
  explicit Choices(std::uint64_t seed, std::vector<std::uint32_t> earlier = {})
      : random_(seed), made_(std::move(earlier)) {
    for (int changes = 0; changes < 3 && !made_.empty(); ++changes) made_[fresh() % made_.size()] = fresh();
  }

  std::size_t below(std::size_t count) {
    if (next_ == made_.size()) made_.push_back(fresh());
    return made_[next_++] % std::max<std::size_t>(count, 1);
  }

  /// Both ends count.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(
                     below(static_cast<std::size_t>(std::max<std::int64_t>(high - low, 0) + 1)));
  }

  bool one_in(std::size_t count) { return below(count) == 0; }

  template <class T>
  T one_of(std::initializer_list<T> values) {
    return values.begin()[below(values.size())];
  }

  Extents list(std::size_t length, std::int64_t low, std::int64_t high) {
    Extents values(length);
    for (std::int64_t& value : values) value = between(low, high);
    return values;
  }

  /// `count` different axes, in any order.
  Extents axes(std::size_t rank, std::size_t count) {
    Extents all;
    for (std::int64_t axis = 0; all.size() < rank; ++axis) all.insert(all.begin() + between(0, axis), axis);
    all.resize(std::min(count, rank));
    return all;
  }

  /// For the elements of constants, which seldom decide whether a rule fires. It is not recorded.
  std::uint32_t fresh() { return static_cast<std::uint32_t>(random_.next(24)); }

  const std::vector<std::uint32_t>& made() const { return made_; }

 private:
  SeededRandom random_;
  std::vector<std::uint32_t> made_;
  std::size_t next_ = 0;
};

}  // namespace graft::testing::detail
