#pragma once

#include <graft/ops/activation.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <graft/pattern.hpp>

namespace graft::passes::detail {

/// Whether a HardSigmoid is the one that OpenVINO calls HSigmoid.
inline constexpr auto is_hsigmoid = predicate("alpha = 1/6 and beta = 0.5", [](Call<op::HardSigmoid> gate) {
  return number(1.0 / 6).f32_range.holds(gate->alpha) && gate->beta == 0.5F;
});

/// Gives a new HardSigmoid those attributes.
inline constexpr auto as_hsigmoid = [](const auto& /*match*/) { return op::HardSigmoid{1.0F / 6, 0.5F}; };

}  // namespace graft::passes::detail
