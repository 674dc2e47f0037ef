#pragma once

#include <graft/ir/node.hpp>
#include <string>
#include <vector>

namespace graft {

/// Where one call's time went in one run. It gains only trailing fields.
struct ProfileEntry {
  /// In the Session's own model.
  Node node;
  /// The operators that were fused into it, such as "Conv+Add+Relu".
  std::string operation;
  /// Such as "avx2 reshaped-only-rhs 6x16", or "plain" for an evaluator.
  std::string kernel;
  /// In seconds since the run began.
  double start = 0;
  /// How long it took.
  double seconds = 0;
  /// The multiplications and additions of a product or convolution as it is defined; otherwise zero.
  double flops = 0;
  /// Why a loaded MLGO table's answer was not used. Empty if it was, or if there is no table.
  std::string fallback = {};
};

/// The calls in the order that they ran. If and loops have no entries: the calls in their bodies do, one for
/// each iteration.
using Profile = std::vector<ProfileEntry>;

}  // namespace graft
