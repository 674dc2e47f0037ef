#pragma once

#include <array>
#include <graft/ops/detail/values.hpp>

namespace graft::detail::eval {

/// Walks a row-major tensor in the longest rows along which up to three others, each with its own Layout,
/// advance by a fixed step. So the work on a row is a plain loop.
///
///     for (Rows row(extents, {layout}); row; row.next()) use(row.start(), row.offset(0), row.length());
class Rows {
 public:
  [[gnu::noinline]] Rows(const Extents& extents, std::initializer_list<Layout> layouts)
      : count_(static_cast<std::int64_t>(element_count(extents))) {
    std::size_t operand = 0;
    for (const Layout& layout : layouts) offsets_.at(operand++) = layout.offset;
    for (std::size_t index = extents.size(); index-- > 0;) {
      Axis axis{extents[index]};
      operand = 0;
      for (const Layout& layout : layouts) axis.strides[operand++] = layout.strides[index];
      if (axis.size > 1) add_outer(axis);
    }
  }

  explicit operator bool() const { return start_ < count_; }
  std::int64_t length() const { return row_.size; }
  /// Where the row starts in the row-major tensor.
  std::int64_t start() const { return start_; }
  std::int64_t offset(std::size_t operand) const { return offsets_[operand]; }
  std::int64_t step(std::size_t operand) const { return row_.strides[operand]; }

  [[gnu::noinline]] void next() {
    start_ += row_.size;
    for (Axis& axis : outer_) {
      const bool wraps = ++axis.index == axis.size;
      for (std::size_t i = 0; i < offsets_.size(); ++i)
        offsets_[i] += axis.strides[i] * (wraps ? 1 - axis.size : 1);
      if (!wraps) return;
      axis.index = 0;
    }
  }

 private:
  using PerOperand = std::array<std::int64_t, 3>;

  struct Axis {
    std::int64_t size = 1;
    PerOperand strides{};
    std::int64_t index = 0;
  };

  void add_outer(const Axis& axis) {
    Axis& inner = outer_.empty() ? row_ : outer_.back();
    bool continues = true;
    for (std::size_t i = 0; i < offsets_.size(); ++i)
      continues = continues && axis.strides[i] == inner.strides[i] * inner.size;
    if (inner.size == 1) {
      inner = axis;
    } else if (continues) {
      inner.size *= axis.size;
    } else {
      outer_.push_back(axis);
    }
  }

  Axis row_;
  /// Innermost first.
  std::vector<Axis> outer_;
  PerOperand offsets_{};
  std::int64_t start_ = 0;
  std::int64_t count_;
};

/// The product of the extents from axis `first` up to `last`, or up to the end. Throws if it overflows.
[[gnu::noinline]] inline std::int64_t size_between(const Extents& extents, std::size_t first,
                                                   std::optional<std::size_t> last = {}) {
  std::int64_t size = 1;
  for (std::size_t axis = first; axis < last.value_or(extents.size()); ++axis) {
    const auto product = checked_multiply(size, extents[axis]);
    if (!product) fail("no tensor can have shape [", join(extents, ","), "]");
    size = *product;
  }
  return size;
}

}  // namespace graft::detail::eval
