#pragma once

// OpenVINO's normalisations, and its Swish with a computed slope.

#include <array>
#include <graft/ops/detail/checks.hpp>
#include <string_view>

namespace graft {
namespace detail::ops {

/// For (x, axes), where the result is like x.
inline Type infer_over_axes(Operands x) {
  require_integers(x[1], "the axes");
  for (const std::int64_t axis : known_integers(x[1]).value_or(Extents())) require_axis(x[0], axis);
  return x[0].type().without_values();
}

}  // namespace detail::ops

namespace op::ov {

/// Whether MVN divides by sqrt(variance + eps) or by sqrt(variance) + eps.
enum class MVNEpsMode : std::uint8_t { inside_sqrt, outside_sqrt };

constexpr std::array<std::string_view, 2> enum_names(MVNEpsMode) { return {"INSIDE_SQRT", "OUTSIDE_SQRT"}; }

/// `(x, axes) -> y`: Version 6: x less its mean over the axes, and with `normalize_variance` divided by its
/// deviation.
struct MVN {
  static constexpr Arity arity{2};

  bool normalize_variance = true;
  float eps = 1e-9F;
  MVNEpsMode eps_mode = MVNEpsMode::inside_sqrt;

  static void attributes(auto& self, auto& visit) {
    visit("eps", self.eps);
    visit("normalize_variance", self.normalize_variance);
    visit("eps_mode", self.eps_mode);
  }

  Type infer(Operands x) const { return detail::ops::infer_over_axes(x); }
};

/// `(x) -> y`: The MVN of opset 2, whose `eps` lies inside the root and whose axes are attributes.
struct MVN2 {
  static constexpr Arity arity{1};

  bool across_channels = false;
  bool normalize_variance = true;
  float eps = 1e-9F;
  std::vector<std::int64_t> reduction_axes = {};

  static void attributes(auto& self, auto& visit) {
    visit("eps", self.eps);
    visit("across_channels", self.across_channels);
    visit("normalize_variance", self.normalize_variance);
    visit("reduction_axes", self.reduction_axes);
  }

  /// `reduction_axes` if there are any. Otherwise the spatial axes, and with `across_channels` axis 1 too.
  std::vector<std::int64_t> axes(std::size_t rank) const {
    if (!reduction_axes.empty()) return reduction_axes;
    std::vector<std::int64_t> implied;
    for (std::size_t axis = across_channels ? 1 : 2; axis < rank; ++axis)
      implied.push_back(static_cast<std::int64_t>(axis));
    return implied;
  }

  Type infer(Operands x) const {
    for (const std::int64_t axis : reduction_axes) detail::ops::require_axis(x[0], axis);
    return x[0].type().without_values();
  }
};

/// How NormalizeL2 joins `eps` to the sum of squares, under the root.
enum class NormalizeEpsMode : std::uint8_t { add, max };

constexpr std::array<std::string_view, 2> enum_names(NormalizeEpsMode) { return {"add", "max"}; }

/// `(x, axes) -> y`: x divided by its Euclidean norm over the axes. With no axes, whatever is not zero
/// becomes one.
struct NormalizeL2 {
  static constexpr Arity arity{2};

  float eps = 0;
  NormalizeEpsMode eps_mode = NormalizeEpsMode::add;

  static void attributes(auto& self, auto& visit) {
    visit("eps", self.eps);
    visit("eps_mode", self.eps_mode);
  }

  Type infer(Operands x) const { return detail::ops::infer_over_axes(x); }
};

/// `(x, beta) -> y`: x * sigmoid(beta * x), for a scalar beta. With a constant one it is `op::Swish`.
struct Swish {
  static constexpr Arity arity{2};
  static constexpr Traits traits = Traits::elementwise;

  Type infer(Operands x) const {
    common_element_type(x);
    detail::ops::require_rank(x[1], 0, "beta");
    return x[0].type().without_values();
  }
};

/// This header's node types. The list may grow.
using NormalizationOps = TypeList<MVN, MVN2, NormalizeL2, Swish>;

}  // namespace op::ov
}  // namespace graft
