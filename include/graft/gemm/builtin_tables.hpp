#pragma once

#include <graft/gemm/detail/builtin_text.hpp>
#include <graft/gemm/instruction_set.hpp>
#include <graft/mlgo/compile.hpp>

namespace graft::gemm {

/// The table that picks an instruction set's kernels when the caller gives none. Its leaves may change. It
/// has no trees if the set has no kernels for the type.
template <InstructionSet Set, mlgo::DataType Type = mlgo::DataType::f32>
inline constexpr mlgo::TableView builtin_table =
    mlgo::compile<detail::builtin_text<Set, Type>, mlgo::Mode::strict>;

}  // namespace graft::gemm
