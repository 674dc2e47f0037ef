#pragma once

// Like ONNX's random node types, this has no evaluator: only a Session runs it.

#include <array>
#include <graft/ops/detail/values.hpp>
#include <string_view>

namespace graft::op::ov {

/// Whose generator OpenVINO imitates. A Session imitates neither.
enum class RandomAlignment : std::uint8_t { tensorflow, pytorch };

constexpr std::array<std::string_view, 2> enum_names(RandomAlignment) { return {"tensorflow", "pytorch"}; }

/// `(shape, low, high) -> y`: Random numbers from `low` up to `high`. It is seeded unless both seeds are 0.
struct RandomUniform {
  static constexpr Arity arity{3};
  static constexpr Traits traits = Traits::unrepeatable;

  ElementType output_type = ElementType::f32;
  std::int64_t op_seed = 0;
  std::int64_t global_seed = 0;
  RandomAlignment alignment = RandomAlignment::tensorflow;

  static void attributes(auto& self, auto& visit) {
    visit("output_type", self.output_type);
    visit("op_seed", self.op_seed);
    visit("global_seed", self.global_seed);
    visit("alignment", self.alignment);
  }

  Type infer(Operands x) const {
    for (const Node bound : x.after(1)) detail::ops::require_element_count(bound, 1, "a bound");
    return {output_type, detail::ops::listed_shape(x[0])};
  }
};

}  // namespace graft::op::ov
