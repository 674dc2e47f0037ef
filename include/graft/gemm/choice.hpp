#pragma once

#include <cstdint>
#include <graft/core/detail/text.hpp>
#include <graft/gemm/instruction_set.hpp>
#include <graft/gemm/matrix.hpp>
#include <graft/mlgo/vocabulary.hpp>
#include <string>

namespace graft::gemm {

/// Which operands a kernel packs: neither, B, or both.
using mlgo::Family;

/// Why an answer of the caller's table was not used. The list may grow.
enum class Fallback : std::uint8_t {
  /// It was used, or the caller gave no table.
  none,
  /// The table has no such tree for this instruction set and element type.
  no_tree,
  /// The leaf lies deeper than `mlgo::max_query_depth`.
  too_deep,
  /// The leaf names a tile that is not among the compiled ones.
  tile_not_compiled,
  /// The leaf asks for an OpenCL image.
  needs_image,
  /// The family cannot read the operands: one is packed ahead, or B's rows are not contiguous.
  operand_layout,
  /// The family is `work_group`, which only OpenCL has.
  needs_local_memory,
};

/// The kernel that a product gets. It gains only trailing fields with defaults.
///
/// An operand that is packed ahead, or whose rows are not contiguous, cannot be read in place. For B that
/// turns `native` into `reshaped_only_rhs`, and for A it turns that into `reshaped`. `amx`, `sve` and `sme`
/// always pack a B of bytes or bf16, and `sme` always packs A. In f32, the last few columns may run as dot
/// products along k. So do one or two rows times a transposed B, and the Choice is then that of the
/// transposed product.
struct Choice {
  InstructionSet instruction_set = InstructionSet::portable;
  Family family = Family::native;
  Tile tile{};
  /// Why the table's family was not used, if it was not.
  Fallback family_fallback = Fallback::none;
  /// Why the table's tile was not used, if it was not.
  Fallback tile_fallback = Fallback::none;
  /// The tile that the table named in vain, if it named one.
  Tile refused_tile{};
  /// The name of your own instruction set, if the kernel is of one. `instruction_set` is then its base.
  std::string_view own_set{};

  constexpr bool operator==(const Choice&) const = default;
};

namespace detail {

inline std::string_view device_of(const Choice& choice) {
  return choice.own_set.empty() ? to_string(choice.instruction_set) : choice.own_set;
}

}  // namespace detail

/// "6x16".
inline std::string to_string(const Tile& tile) { return graft::detail::cat(tile.rows, "x", tile.columns); }

/// "avx2 reshaped-only-rhs 6x16".
inline std::string to_string(const Choice& choice) {
  return graft::detail::cat(detail::device_of(choice), " ", choice.family, " ", choice.tile);
}

namespace detail {

inline std::string describe(Fallback fallback, mlgo::TreeType tree, const Choice& choice) {
  using graft::detail::cat;
  switch (fallback) {
    case Fallback::none: break;
    case Fallback::no_tree: return cat("the table has no ", tree, " tree for ", device_of(choice));
    case Fallback::too_deep: return cat("the table's ", tree, " tree is too deep");
    case Fallback::tile_not_compiled:
      return cat("the table's tile ", choice.refused_tile, " is not compiled for ", device_of(choice));
    case Fallback::needs_image:
      return cat("the table's tile ", choice.refused_tile, " needs an OpenCL image");
    case Fallback::operand_layout: return "the table's family cannot read the operands as they are laid out";
    case Fallback::needs_local_memory: return "the table's family, work-group, needs an OpenCL device";
  }
  return {};
}

}  // namespace detail

/// One line on why the choice is not the one in the caller's table. Empty if it is.
inline std::string explain_fallback(const Choice& choice) {
  const std::string family = detail::describe(choice.family_fallback, mlgo::TreeType::gemm_type, choice);
  const std::string tile =
      detail::describe(choice.tile_fallback, mlgo::config_tree_type(choice.family), choice);
  return graft::detail::cat(family, family.empty() || tile.empty() ? "" : "; ", tile);
}

}  // namespace graft::gemm
