#pragma once

// What `compare` takes and gives.

#include <graft/core/tensor.hpp>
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
  std::uint64_t seed = 0;
  /// As in InputOptions: for inputs that cannot be made up.
  std::vector<Tensor> given = {};
};

/// What `compare` found.
struct Comparison {
  Verdict verdict = Verdict::incomplete;
  /// The largest `relative_difference` over the outputs that were compared.
  double largest_difference = 0;
  /// One line, which names the outputs that differ or went unchecked.
  std::string message;
};

}  // namespace graft::testing
