#pragma once

#include <graft/core/detail/text.hpp>
#include <graft/mlgo/tree.hpp>
#include <graft/mlgo/write.hpp>
#include <string>

namespace graft::gemm::opencl {

/// A family and its parameters, as in a table's leaf: `{.family = Family::native, .m0 = 4, .n0 = 4, .k0 =
/// 4}`. Its `type`, and the parameters that its family lacks, are ignored.
using Config = mlgo::Answer;

/// The kernel that a product gets.
struct Choice {
  /// As it runs: clamped to the product's sizes.
  Config config{};
  /// One line on why that is not what the caller's table says. Empty if it is, or if there is no table.
  std::string fallback{};

  bool operator==(const Choice&) const = default;
};

/// "reshaped-only-rhs [6,16,2,1,0,0,0]".
inline std::string to_string(const Choice& choice) {
  return graft::detail::cat(choice.config.family, " ", choice.config);
}

}  // namespace graft::gemm::opencl
