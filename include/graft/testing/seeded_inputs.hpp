#pragma once

#include <graft/ir/model.hpp>
#include <graft/testing/detail/sizes.hpp>

namespace graft::testing {

/// How `seeded_inputs` makes them.
struct InputOptions {
  std::uint64_t seed = 0;
  /// For each dynamic dimension that nothing else decides, such as the weights of the first layer.
  std::int64_t size = 1;
  /// Inputs to keep, in the order of the parameters; empty and missing ones are made up. A dynamic dimension
  /// takes its size from a given one of the same name, or else from a given dynamic one on the same axis.
  std::vector<Tensor> given = {};
  /// Sizes for the inputs that are made up, in the same order. Only those that are numbers count, and a named
  /// dimension gets its size on every input.
  std::vector<Shape> shapes = {};
};

/// A tensor for each of the model's inputs, the same on every platform. An input with a default keeps it.
/// Floats lie in [-8, 8), most in [-1, 1). Integers are 0 or 1 with a 1 at the start of each row, so they are
/// safe as token ids, token types and masks; quantised ones cover their range. Throws an Error that names the
/// input if a given one does not fit, or if too little is known of a type.
inline std::vector<Tensor> seeded_inputs(const Model& model, const InputOptions& options = {}) {
  const detail::InputPlan plan(model.graph(), options.given, options.shapes, {.first = options.size});
  return plan.generate(options.seed, detail::SeededValues::usual);
}

}  // namespace graft::testing
