#pragma once

// TFLite's operators that have no exact twin among the other node types, and are common in real models.

#include <graft/ops/detail/cost.hpp>
#include <graft/ops/detail/movement.hpp>
#include <graft/ops/detail/posing.hpp>
#include <graft/ops/logic.hpp>

namespace graft {
namespace detail::ops {

inline Type infer_pack(Operands x, std::int64_t axis) {
  PosingOperands posing(x);
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!x[i]) fail("operand ", i, " cannot be omitted");
    if (!x[i].shape().has_rank()) return {common_element_type(x), Shape::unranked()};
    std::vector<Dim> dims = x[i].shape().dims();
    dims.insert(dims.begin() + static_cast<std::ptrdiff_t>(normalize_axis(axis, dims.size() + 1)), 1);
    posing.pose(i, reshaped_type(x[i], std::move(dims)));
  }
  return infer_concat(posing.operands(), axis);
}

inline Type infer_unpack(Node operand, std::int64_t axis, std::int64_t count) {
  constexpr std::int64_t most_results = 1 << 20;
  if (count < 1 || count > most_results) fail("cannot unpack into ", count, " parts");
  Shape shape = operand.shape();
  if (shape.has_rank()) {
    std::vector<Dim> dims = shape.dims();
    dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(normalize_axis(axis, dims.size())));
    unify(shape[axis], count, "the size of the axis and the number of results");
    shape = std::move(dims);
  }
  return Type::tuple(std::vector(static_cast<std::size_t>(count), Type(operand.element_type(), shape)));
}

}  // namespace detail::ops

namespace op::tflite {

/// `(parts...) -> y`: Stacks operands of one shape along a new axis.
struct Pack {
  static constexpr Arity arity{1, Arity::unlimited};

  std::int64_t axis = 0;

  static void attributes(auto& self, auto& visit) { visit("axis", self.axis); }

  Type infer(Operands x) const { return detail::ops::infer_pack(x, axis); }
};

/// `(x) -> (slices...)`: The inverse of Pack: the `num` slices along `axis`.
struct Unpack {
  static constexpr Arity arity{1};

  std::int64_t axis = 0;
  std::int64_t num = 1;

  static void attributes(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("num", self.num);
  }

  Type infer(Operands x) const { return detail::ops::infer_unpack(x[0], axis, num); }
};

/// `(a, b) -> y`: a != b
struct NotEqual : detail::ops::Relation<detail::ops::just_one, Traits::commutative> {};

/// `(x, size) -> y`: Scales [batch, height, width, channels] images to a new height and width, bilinearly or
/// by taking the `nearest` pixel.
struct Resize {
  static constexpr Arity arity{2};

  bool nearest = false;
  bool align_corners = false;
  bool half_pixel_centers = false;

  static void attributes(auto& self, auto& visit) {
    visit("nearest", self.nearest);
    visit("align_corners", self.align_corners);
    visit("half_pixel_centers", self.half_pixel_centers);
  }

  Type infer(Operands x) const {
    detail::ops::require_rank(x[0], 4, "the input");
    detail::ops::require_element_count(x[1], 2, "the size");
    const graft::Shape size = detail::ops::listed_shape(x[1]);
    return {x[0].element_type(), {x[0].shape()[0], size[0], size[1], x[0].shape()[3]}};
  }
  Cost cost(Operands x, const Type& result) const { return detail::ops::resizing_cost(x[0], result); }
};

/// This header's node types. The list may grow.
using All = TypeList<Pack, Unpack, NotEqual, Resize>;

}  // namespace op::tflite
}  // namespace graft
