#pragma once

// Node types that take (data, indices, updates), and give the data with the updates in it. A negative index
// counts from the end.

#include <array>
#include <graft/ops/indexing.hpp>
#include <string_view>

namespace graft {
namespace detail::ops {

inline Type infer_scatter(Operands x, const Shape& updates) {
  require_integers(x[1], "the indices");
  if (!compatible({x[0].element_type(), updates}, x[2].type()))
    fail("updates of ", x[2].type(), " do not fit data of ", x[0].type(), " and indices of ", x[1].type());
  return x[0].type().without_values();
}

}  // namespace detail::ops

namespace op {

/// How an update is combined with the element that is there. With `none` the last update replaces it.
/// `mean` counts that element too, and rounds integers down.
enum class ScatterReduction : std::uint8_t { none, add, mul, max, min, mean };

constexpr std::array<std::string_view, 6> enum_names(ScatterReduction) {
  return {"none", "add", "mul", "max", "min", "mean"};
}

/// `(data, indices, updates) -> y`: Writes where GatherElements reads.
struct ScatterElements {
  static constexpr Arity arity{3};

  std::int64_t axis = 0;
  ScatterReduction reduction = ScatterReduction::none;

  static void attributes(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("reduction", self.reduction);
  }

  Type infer(Operands x) const {
    return detail::ops::infer_scatter(x, GatherElements{axis}.infer(x).shape());
  }
};

/// `(data, indices, updates) -> y`: Writes where GatherND reads.
struct ScatterND {
  static constexpr Arity arity{3};

  ScatterReduction reduction = ScatterReduction::none;

  static void attributes(auto& self, auto& visit) { visit("reduction", self.reduction); }

  Type infer(Operands x) const { return detail::ops::infer_scatter(x, GatherND{}.infer(x).shape()); }
};

/// This header's node types. The list may grow.
using ScatterOps = TypeList<ScatterElements, ScatterND>;

}  // namespace op
}  // namespace graft
