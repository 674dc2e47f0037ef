#pragma once

#include <cstdint>
#include <graft/core/dim.hpp>
#include <graft/core/error.hpp>
#include <optional>
#include <span>
#include <vector>

namespace graft {

/// What is known of a tensor's sizes: a Dim for each axis, or nothing, not even the rank.
class Shape {
 public:
  /// A scalar's shape.
  Shape() = default;
  Shape(std::initializer_list<Dim> dims) : dims_(dims) {}
  Shape(std::vector<Dim> dims) : dims_(std::move(dims)) {}
  explicit Shape(std::span<const std::int64_t> extents) : dims_(extents.begin(), extents.end()) {}

  /// Nothing is known.
  static Shape unranked() {
    Shape shape;
    shape.has_rank_ = false;
    return shape;
  }

  /// The rank alone is known.
  static Shape of_rank(std::size_t rank) { return {std::vector<Dim>(rank)}; }

  bool has_rank() const { return has_rank_; }
  /// Whether the rank is known, and is `rank`.
  bool has_rank(std::size_t rank) const { return has_rank_ && dims_.size() == rank; }

  /// The number of axes. Throws if that is unknown.
  std::size_t rank() const {
    if (!has_rank_) detail::fail("the rank is unknown");
    return dims_.size();
  }

  /// The size of each axis. Empty if the rank is unknown.
  const std::vector<Dim>& dims() const { return dims_; }

  /// The size of an axis; a negative one counts from the end. Unknown if there is no such axis, or no known
  /// rank.
  Dim operator[](std::int64_t axis) const {
    const auto index =
        static_cast<std::size_t>(axis < 0 ? axis + static_cast<std::int64_t>(dims_.size()) : axis);
    return index < dims_.size() ? dims_[index] : Dim();
  }

  /// Whether the rank is known and every size is a number.
  bool is_static() const {
    for (const Dim& dim : dims_) {
      if (!dim.is_constant()) return false;
    }
    return has_rank_;
  }

  /// The sizes, if all are constant.
  std::optional<std::vector<std::int64_t>> extents() const {
    if (!is_static()) return std::nullopt;
    std::vector<std::int64_t> sizes(dims_.size());
    for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = *dims_[i].constant();
    return sizes;
  }

  /// The product of the sizes.
  Dim element_count() const {
    Dim count = has_rank_ ? Dim(1) : Dim();
    for (const Dim& dim : dims_) count = count * dim;
    return count;
  }

  /// Whether the two are written alike, unknown sizes included. To ask whether two tensors have the same
  /// shape, use `equal`.
  friend bool operator==(const Shape&, const Shape&) = default;

 private:
  std::vector<Dim> dims_;
  bool has_rank_ = true;
};

/// "[batch,3,?]", or "[...]" without a rank.
inline std::string to_string(const Shape& shape) {
  return shape.has_rank() ? detail::cat("[", detail::join(shape.dims(), ","), "]") : "[...]";
}

/// Whether the ranks and all sizes are equal.
inline Truth equal(const Shape& a, const Shape& b) {
  if (!a.has_rank() || !b.has_rank()) return Truth::unknown;
  if (a.rank() != b.rank()) return Truth::no;
  Truth all = Truth::yes;
  for (std::size_t i = 0; i < a.rank() && all != Truth::no; ++i) {
    if (const Truth one = equal(a.dims()[i], b.dims()[i]); one != Truth::yes) all = one;
  }
  return all;
}

/// Whether broadcasting `part` against `whole` provably gives `whole`.
inline bool broadcasts_into(const Shape& part, const Shape& whole) {
  if (part.has_rank(0)) return true;
  if (!part.has_rank() || !whole.has_rank() || part.rank() > whole.rank()) return false;
  const std::size_t offset = whole.rank() - part.rank();
  for (std::size_t i = 0; i < part.rank(); ++i) {
    if (!part.dims()[i].is(1) && equal(part.dims()[i], whole.dims()[offset + i]) != Truth::yes) return false;
  }
  return true;
}

/// NumPy broadcasting. Throws if the shapes provably clash.
inline Shape broadcast(const Shape& a, const Shape& b) {
  if (!a.has_rank() || !b.has_rank()) return Shape::unranked();
  const bool a_is_longer = a.rank() >= b.rank();
  std::vector<Dim> dims = (a_is_longer ? a : b).dims();
  const std::vector<Dim>& shorter = (a_is_longer ? b : a).dims();
  const std::size_t offset = dims.size() - shorter.size();
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    const auto dim = broadcast(dims[offset + i], shorter[i]);
    if (!dim) detail::fail("shapes ", a, " and ", b, " do not broadcast");
    dims[offset + i] = *dim;
  }
  return dims;
}

/// An axis as an index: a negative one counts from the end. Throws if the rank has no such axis.
inline std::size_t normalize_axis(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) detail::fail("axis ", axis, " is out of range for rank ", rank);
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

}  // namespace graft
