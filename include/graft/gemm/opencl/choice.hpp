#pragma once

#include <graft/core/detail/text.hpp>
#include <graft/mlgo/tree.hpp>
#include <graft/mlgo/write.hpp>
#include <string>
#include <utility>

namespace graft::gemm::opencl {

/// A family and its parameters, as in a table's leaf. Its `type`, and the parameters that its family lacks,
/// are ignored: `{.family = Family::native, .m0 = 4, .n0 = 4, .k0 = 4}`.
using Config = mlgo::Answer;

/// The kernel that a product gets.
class Choice {
 public:
  Choice() = default;
  explicit Choice(const Config& chosen, std::string fallback = {})
      : config(chosen), fallback_(std::move(fallback)) {}

  /// As it runs: clamped to the product's sizes.
  Config config{};
  /// Into how many parts k is cut, each for work-groups of its own.
  std::int64_t parts = 1;

  bool operator==(const Choice&) const = default;

 private:
  friend std::string explain_fallback(const Choice& choice);

  std::string fallback_;
};

/// One line on why the choice is not the one in the caller's table. Empty if it is, or if there is no table.
inline std::string explain_fallback(const Choice& choice) { return choice.fallback_; }

/// "reshaped-only-rhs [6,16,2,1,0,0,0]", or "work-group [4,4,16,16,16] in 3 parts".
inline std::string to_string(const Choice& choice) {
  using graft::detail::cat;
  return cat(choice.config.family, " ", choice.config,
             choice.parts > 1 ? cat(" in ", choice.parts, " parts") : "");
}

}  // namespace graft::gemm::opencl
