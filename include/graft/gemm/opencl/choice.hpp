#pragma once

#include <graft/core/detail/text.hpp>
#include <graft/mlgo/tree.hpp>
#include <graft/mlgo/write.hpp>
#include <string>
#include <utility>

namespace graft::gemm::opencl {

/// A family and its parameters, as in a table's leaf. Its `type`, and the parameters that its family lacks,
/// are ignored: `{.family = Family::native, .m0 = 4, .n0 = 4, .k0 = 4}`.
///
/// - `m0`, the rows of a tile, is 1 to 8, and at most m where A is not packed.
/// - `n0`, its columns, is 1, 2, 3, 4, 8, 16, 32 or 64, and at most n where B is not packed.
/// - `k0`, the depth of a block, is 1, 2, 3, 4, 8 or 16, or in `work_group` also 32.
/// - `v0` and `h0` are the blocks of A, and of B, that share a packed row. They are clamped to m / m0 and n /
///   n0, and to at least 1. An `h0` of 0 means all.
/// - In `work_group`, `v0` by `h0` work-items, from 2 to 1024 in all, share slabs of `k0` steps through local
///   memory. That family packs nothing, but can read a B that is packed ahead.
/// - `interleave_lhs` and `interleave_rhs` make the blocks of a packed row take turns line by line.
/// - `transpose_rhs` makes a block's lines run along k, in B and in A.
/// - `export_cl_image` reads B through an image: over its buffer with `cl_khr_image2d_from_buffer`, and
///   otherwise over a copy. It needs f32 or f16, lines (`n0`, or `k0` if transposed) that are a multiple of
///   4, and a packed B within the device's largest image.
///
/// These limits include those of Arm Compute Library, which are narrower. Every family takes any strides.
using Config = mlgo::Answer;

/// The kernel that a product gets.
class Choice {
 public:
  Choice() = default;
  explicit Choice(const Config& chosen, std::string fallback = {})
      : config(chosen), fallback_(std::move(fallback)) {}

  /// As it runs: clamped to the product's sizes.
  Config config{};
  /// Into how many parts k is cut. The `work_group` family cuts it where its tiles are too few to give each
  /// compute unit 512 work-items. Each part has at least 128 steps, and a second launch adds them up in a
  /// fixed order.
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
