#pragma once

// The keywords of the .mlgo format, and how files spell them.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace graft::mlgo {

/// The kind of processor that a file is for.
enum class IpType : std::uint8_t { gpu, cpu };

/// The element type that a tree is for. The last four are f32 times smaller weights. The list may grow.
enum class DataType : std::uint8_t { f32, f16, qasymm8, bf16, f32_f16, f32_bf16, f32_q8, f32_q4 };
/// Whether Arm Compute Library, and so the strict mode, knows it.
constexpr bool is_strict(DataType type) { return type <= DataType::qasymm8; }

/// What a tree was trained for. Queries ignore it.
enum class Priority : std::uint8_t { best_performance, best_memory_usage };

/// Whether a tree was trained for fixed or for changing shapes. Queries ignore it.
enum class Behavior : std::uint8_t { static_shapes, dynamic_shapes };

/// Which operands a kernel packs: neither, B, or both. The last shares them through an OpenCL device's local
/// memory instead.
enum class Family : std::uint8_t { native, reshaped_only_rhs, reshaped, work_group };
/// Whether Arm Compute Library, and so the strict mode, knows the family.
constexpr bool is_strict(Family family) { return family != Family::work_group; }

/// The question that a tree answers: which family, or which parameters within one family.
enum class TreeType : std::uint8_t {
  gemm_type,
  config_native,
  config_reshaped_only_rhs,
  config_reshaped,
  config_work_group
};
/// Whether Arm Compute Library, and so the strict mode, knows the tree type.
constexpr bool is_strict(TreeType type) { return type != TreeType::config_work_group; }

/// What a branch tests, where A is m by k, B is k by n, and b is the batch count:
///
/// - `m`, `n`, `k` and `b` are those sizes.
/// - `r_mn`, `r_mk` and `r_nk` are `m / n`, `m / k` and `n / k`.
/// - `r_mnk` is `m / (n / k)`.
/// - `workload` is `m * n * b / 20`.
///
/// Every step rounds to binary32, and a threshold is rounded once from all its digits.
enum class Feature : std::uint8_t { m, n, k, b, r_mn, r_mk, r_nk, r_mnk, workload };

/// How a branch compares its feature with its threshold. `equal` means closer than 0.0001.
enum class Comparison : std::uint8_t { less, less_equal, equal, greater_equal, greater };

namespace detail {

template <std::size_t Count>
using Words = std::array<std::string_view, Count>;

template <class Enum>
inline constexpr Words<0> spellings{};
template <>
inline constexpr Words<2> spellings<IpType>{"gpu", "cpu"};
template <>
inline constexpr Words<8> spellings<DataType>{"f32",     "f16",      "qasymm8", "bf16",
                                              "f32-f16", "f32-bf16", "f32-q8",  "f32-q4"};
template <>
inline constexpr Words<2> spellings<Priority>{"best-performance", "best-memory-usage"};
template <>
inline constexpr Words<2> spellings<Behavior>{"static", "dynamic"};
template <>
inline constexpr Words<4> spellings<Family>{"native", "reshaped-only-rhs", "reshaped", "work-group"};
template <>
inline constexpr Words<5> spellings<TreeType>{"gemm-type", "gemm-config-native",
                                              "gemm-config-reshaped-only-rhs", "gemm-config-reshaped",
                                              "gemm-config-work-group"};
template <>
inline constexpr Words<9> spellings<Feature>{"m", "n", "k", "b", "r_mn", "r_mk", "r_nk", "r_mnk", "workload"};
template <>
inline constexpr Words<5> spellings<Comparison>{"<", "<=", "==", ">=", ">"};

template <class Enum>
concept Keyword = !spellings<Enum>.empty();

}  // namespace detail

/// A keyword as files spell it: "reshaped-only-rhs".
template <detail::Keyword Enum>
constexpr std::string_view to_string(Enum keyword) {
  return detail::spellings<Enum>[static_cast<std::size_t>(keyword)];
}

/// The keyword spelled exactly so: `from_string<DataType>("f16")`.
template <detail::Keyword Enum>
constexpr std::optional<Enum> from_string(std::string_view text) {
  for (std::size_t i = 0; i < detail::spellings<Enum>.size(); ++i) {
    if (detail::spellings<Enum>[i] == text) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

/// The type of the trees that hold a family's parameters.
constexpr TreeType config_tree_type(Family family) {
  return static_cast<TreeType>(static_cast<int>(family) + 1);
}

}  // namespace graft::mlgo
