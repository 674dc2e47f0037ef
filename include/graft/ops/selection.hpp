#pragma once

// Node types that pick elements by their values.

#include <graft/ops/axis_move.hpp>
#include <graft/ops/detail/values.hpp>

namespace graft {
namespace detail::ops {

inline Type infer_top_k(Operands x, std::int64_t axis) {
  require_integers(x[1], "k");
  require_element_count(x[1], 1, "k");
  Shape shape = x[0].shape();
  if (shape.has_rank()) {
    const Dim k = checked_size(known_values(x[1]).value_or(std::vector<Dim>(1))[0]);
    if (at_most(k, shape[axis]) == Truth::no) fail("cannot take ", k, " of ", shape[axis], " elements");
    std::vector<Dim> dims = shape.dims();
    dims[normalize_axis(axis, dims.size())] = k;
    shape = std::move(dims);
  }
  return Type::tuple({Type(x[0].element_type(), shape), Type(ElementType::i64, shape)});
}

}  // namespace detail::ops

namespace op {

/// `(x) -> indices`: The coordinates of the elements that are not zero, as i64[rank, count].
struct NonZero {
  static constexpr Arity arity{1};

  Type infer(Operands x) const {
    // For a scalar ONNX says that there is no row, and runtimes give one.
    const std::int64_t rank = std::ssize(x[0].shape().dims());
    return {ElementType::i64, {rank > 0 ? Dim(rank) : Dim(), Dim()}};
  }
};

/// `(x, k) -> (values, indices)`: The k largest or smallest values along `axis`, and their i64 indices. The
/// lower index wins a tie.
struct TopK {
  static constexpr Arity arity{2};

  std::int64_t axis = -1;
  bool largest = true;
  /// Unless it is set, the order of the results is not promised.
  bool sorted = true;

  static void attributes(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("largest", self.largest);
    visit("sorted", self.sorted);
  }

  Type infer(Operands x) const { return detail::ops::infer_top_k(x, axis); }
  bool move_axes(AxisMove& change) { return change.move(axis); }
};

/// `(x, condition) -> y`: The slices along `axis` for which the condition, a list, holds true.
struct Compress {
  static constexpr Arity arity{2};

  /// Without it, the condition picks among the elements of the flattened x.
  std::optional<std::int64_t> axis = {};

  static void attributes(auto& self, auto& visit) { visit("axis", self.axis); }

  Type infer(Operands x) const {
    detail::ops::require_boolean(x[1], "the condition");
    if (!axis) return {x[0].element_type(), {Dim()}};
    if (!x[0].shape().has_rank()) return x[0].type();
    std::vector<Dim> dims = x[0].shape().dims();
    dims[normalize_axis(*axis, dims.size())] = {};
    return {x[0].element_type(), std::move(dims)};
  }
};

/// `(x) -> y`: 1 at the first of the largest elements along `axis`, and 0 elsewhere.
struct Hardmax {
  static constexpr Arity arity{1};

  std::int64_t axis = -1;

  static void attributes(auto& self, auto& visit) { visit("axis", self.axis); }

  Type infer(Operands x) const {
    detail::ops::require_axis(x[0], axis);
    return x[0].type().without_values();
  }
  bool move_axes(AxisMove& change) { return change.move(axis); }
};

/// This header's node types. The list may grow.
using SelectionOps = TypeList<NonZero, TopK, Compress, Hardmax>;

}  // namespace op
}  // namespace graft
