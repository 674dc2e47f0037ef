#pragma once

// What `compare` takes and gives.

#include <functional>
#include <graft/core/shape.hpp>
#include <graft/core/tensor.hpp>
#include <graft/eval/products.hpp>
#include <optional>
#include <string>

namespace graft::testing {

/// Whether two models give the same results.
enum class Verdict : std::uint8_t {
  same,
  different,
  /// Nothing that was compared differs, but some output or body could not be.
  incomplete
};

/// How `compare` makes inputs and judges outputs.
struct CompareOptions {
  /// The largest `relative_difference` allowed. By default 1e-4, or if the original computes in f16 1e-2, and
  /// in bf16 5e-2.
  std::optional<double> tolerance = {};
  /// Chooses the random inputs.
  std::uint64_t seed = 0;
  /// Inputs to use instead of random ones, in the order of the parameters. Empty and missing ones are made
  /// up.
  std::vector<Tensor> given = {};
  /// Sizes for the inputs that are made up, as in `InputOptions::shapes`.
  std::vector<Shape> shapes = {};
  /// For two models that are not one before and after a rewrite. Inputs and outputs are paired by name if
  /// they all can be, and a size that only the second model fixes is used for both.
  bool are_unrelated = false;
  /// Whether to run models that differ once more, to find the first nodes at which their values differ.
  bool finds_parting = false;
  /// Does the large f32 matrix products in place of the evaluators' own loops, unless it is null.
  ProductRoutine multiply = nullptr;
  /// Is called after each node with the number of runs that have begun, and the share of this run that is
  /// done.
  std::function<void(std::size_t run, double share)> progress = {};
};

/// What `compare` found.
struct Comparison {
  Verdict verdict = Verdict::incomplete;
  /// The largest `relative_difference` over the values that were compared.
  double largest_difference = 0;
  /// One line, which names the outputs that differ or went unchecked.
  std::string message;
  /// False if no output at all could be compared.
  bool compared_any = false;
  /// The extents of the first model's inputs at each size that was compared. A difference showed at the last.
  /// Without one, they are those of the output that was compared least.
  std::vector<std::vector<Extents>> sizes = {};
  /// With `finds_parting`, the node of the first model at which the values first differ. Empty if none was
  /// found.
  std::string parting_before = {};
  /// The corresponding node of the second model.
  std::string parting_after = {};
};

}  // namespace graft::testing
