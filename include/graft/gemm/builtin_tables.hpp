#pragma once

#include <graft/gemm/detail/plain_table.hpp>
#include <graft/gemm/instruction_set.hpp>
#include <tuple>

namespace graft::gemm {

/// The table that picks an instruction set's kernels when the caller gives none, for f32, f16, qasymm8 or
/// bf16. Its leaves may change. It has no trees if the set has no kernels for the type on this architecture.
template <InstructionSet Set, mlgo::DataType Type = mlgo::DataType::f32>
inline constexpr mlgo::TableView builtin_table =
    detail::BuiltinSource<detail::SetAt<Set>,
                          std::tuple_element_t<static_cast<std::size_t>(Type),
                                               std::tuple<float, Half, detail::Byte, BFloat16>>>::view();

}  // namespace graft::gemm
