#pragma once

// Node types that move, repeat or leave out elements.

#include <array>
#include <graft/ops/axis_move.hpp>
#include <graft/ops/detail/cost.hpp>
#include <graft/ops/detail/movement.hpp>
#include <graft/ops/detail/slice.hpp>
#include <string_view>

namespace graft::op {

/// `(x) -> y`: Puts the axes in another order.
struct Transpose {
  static constexpr Arity arity{1};

  /// Axis i of the result is axis `perm[i]` of x. Empty reverses the axes.
  std::vector<std::int64_t> perm = {};

  static void attributes(auto& self, auto& visit) { visit("perm", self.perm); }

  Type infer(Operands x) const { return detail::ops::infer_transpose(x[0], perm); }
};

/// `(parts...) -> y`: Joins its operands along `axis`.
struct Concat {
  static constexpr Arity arity{1, Arity::unlimited};

  std::int64_t axis = 0;

  static void attributes(auto& self, auto& visit) { visit("axis", self.axis); }

  Type infer(Operands x) const { return detail::ops::infer_concat(x, axis); }
  bool move_axes(AxisMove& change) {
    change.carry_all();
    return change.move(axis);
  }
};

/// `(x, [sizes]) -> (parts...)`: Cuts x into `num_outputs` parts along `axis`. Without sizes the parts are
/// equal, but for a shorter last one.
struct Split {
  static constexpr Arity arity{1, 2};

  std::int64_t axis = 0;
  std::int64_t num_outputs = 1;

  static void attributes(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("num_outputs", self.num_outputs);
  }

  Type infer(Operands x) const { return detail::ops::infer_split(x, axis, num_outputs); }
  bool move_axes(AxisMove& change) { return change.move(axis); }
};

/// `(x, starts, ends, [axes], [steps]) -> y`: Takes the elements from a start up to an end on each listed
/// axis, or else on the first axes. A negative bound counts from the end, and the steps are 1 by default.
struct Slice {
  static constexpr Arity arity{3, 5};

  Type infer(Operands x) const { return detail::ops::infer_slice(x); }
  bool move_axes(AxisMove& change) const {
    const auto starts = known_values(change.operands()[1]);
    return change.move_listed(3, detail::ops::first_axes(starts ? starts->size() : 0));
  }
};

/// `(x, shape) -> y`: x broadcast against that shape.
struct Expand {
  static constexpr Arity arity{2};

  Type infer(Operands x) const { return detail::ops::infer_expand(x); }
};

/// `(x, repeats) -> y`: Repeats x along each axis as often as that axis's entry asks.
struct Tile {
  static constexpr Arity arity{2};

  Type infer(Operands x) const { return detail::ops::infer_tile(x); }
  bool move_axes(AxisMove& change) const { return change.reorder_entries(1); }
};

/// `symmetric` mirrors like `reflect`, but repeats the edge. ONNX lacks it.
enum class PadMode : std::uint8_t { constant, reflect, edge, wrap, symmetric };

constexpr std::array<std::string_view, 5> enum_names(PadMode) {
  return {"constant", "reflect", "edge", "wrap", "symmetric"};
}

/// `(x, pads, [fill_value], [axes]) -> y`: Adds elements at the ends of axes. The pads list every axis's
/// start, then every end. A negative pad crops.
struct Pad {
  static constexpr Arity arity{2, 4};

  PadMode mode = PadMode::constant;

  static void attributes(auto& self, auto& visit) { visit("mode", self.mode); }

  Type infer(Operands x) const { return detail::ops::infer_pad(x); }
  Cost cost(Operands x, const Type& result) const { return detail::ops::resizing_cost(x[0], result); }
  bool move_axes(AxisMove& change) const {
    return (!change.operands()[3] && change.reorder_entries(1)) ||
           change.move_listed(3, detail::ops::first_axes(change.order().size()));
  }
};

/// `(x, [k]) -> y`: Keeps a triangle of each matrix, from its k-th diagonal on, and zeroes the rest.
struct Trilu {
  static constexpr Arity arity{1, 2};

  /// Whether the triangle above the diagonal is kept, rather than that below.
  bool upper = true;

  static void attributes(auto& self, auto& visit) { visit("upper", self.upper); }

  Type infer(Operands x) const {
    detail::ops::require_rank_at_least(x[0], 2, "the operand");
    detail::ops::require_element_count(x[1], 1, "the diagonal");
    return x[0].type().without_values();
  }
};

/// This header's node types. The list may grow.
using MovementOps = TypeList<Transpose, Concat, Split, Slice, Expand, Tile, Pad, Trilu>;

}  // namespace graft::op
