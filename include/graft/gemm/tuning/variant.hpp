#pragma once

// A caller's own list of CPU kernels, compiled to be measured.

#include <graft/core/type_list.hpp>
#include <graft/gemm/tuning/cpu.hpp>
#include <graft/gemm/tuning/detail/listed_variants.hpp>
#include <optional>

namespace graft::gemm::tuning {

/// One kernel, as a type: `Variant<InstructionSet::avx2, Family::native, 4, 24>`. The tile follows the rules
/// for a compiled table's.
template <InstructionSet Set, Family InFamily, Index Rows, Index Columns>
struct Variant {
  static_assert(Rows > 0 && Columns > 0, "a tile needs rows and columns");
  static_assert(InFamily != Family::work_group, "only OpenCL has work-groups");
  static constexpr InstructionSet instruction_set = Set;
  static constexpr Family family = InFamily;
  static constexpr Tile tile{Rows, Columns};
};

/// The list of one tile in all three families.
template <InstructionSet Set, Index Rows, Index Columns>
using EachFamily = TypeList<Variant<Set, Family::native, Rows, Columns>,
                            Variant<Set, Family::reshaped_only_rhs, Rows, Columns>,
                            Variant<Set, Family::reshaped, Rows, Columns>>;

/// Those of `Variants`, a TypeList, that are for one instruction set: the one in `options`, or else the best
/// that the list has and the processor supports. A table trained on them is for compiling in.
template <class T, class Variants>
Candidates cpu_candidates(const Options& options = {}) {
  std::optional<InstructionSet> set = options.instruction_set;
  for_each_type<Variants>([&]<class Listed> {
    if (!options.instruction_set && detail::can_compile<T, Listed> &&
        gemm::detail::may_be_default(gemm::detail::facts_at(Listed::instruction_set), options) &&
        set < Listed::instruction_set)
      set = Listed::instruction_set;
  });
  if (set) gemm::detail::require(*set);
  detail::CpuVariants<T> variants;
  for_each_type<Variants>([&]<class Listed> {
    if (Listed::instruction_set == set) detail::add_variant<T, Listed>(variants, options);
  });
  if (variants.leaves.empty())
    detail::fail("the list has no variant for ", set ? to_string(*set) : "this processor");
  return variants.candidates(gemm::detail::started(options.threads));
}

}  // namespace graft::gemm::tuning
