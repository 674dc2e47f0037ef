#pragma once

#include <graft/core/fixed_string.hpp>
#include <graft/gemm/detail/plain_table.hpp>
#include <graft/gemm/instruction_set.hpp>
#include <graft/mlgo/compile.hpp>

namespace graft::gemm {
namespace detail {

struct PlainRow {
  InstructionSet set;
  mlgo::DataType data_type;
  PlainTiles tiles;
};

/// The tiles of the tables that are not measured. Each fills as many registers as it can without spills.
inline constexpr PlainRow plain_rows[]{
    {InstructionSet::portable, mlgo::DataType::f32, {"4,8", "1,16"}},
    {InstructionSet::portable, mlgo::DataType::f16, {"4,8", "4,8"}},
    {InstructionSet::portable, mlgo::DataType::qasymm8, {"4,8", "4,8"}},
    {InstructionSet::neon, mlgo::DataType::f32, {"5,16", "1,32"}},
    {InstructionSet::neon, mlgo::DataType::f16, {"5,16", "1,32"}},
    {InstructionSet::neon, mlgo::DataType::qasymm8, {"4,16", "1,32"}},
    {InstructionSet::neon_fp16, mlgo::DataType::f16, {"5,32", "1,64"}},
    {InstructionSet::neon_dot, mlgo::DataType::qasymm8, {"5,16", "1,32"}},
    {InstructionSet::neon_i8mm, mlgo::DataType::qasymm8, {"4,16", "4,16"}},
    {InstructionSet::avx2, mlgo::DataType::f16, {"6,16", "1,64"}},
    {InstructionSet::avx2, mlgo::DataType::qasymm8, {"6,16", "1,64"}},
    {InstructionSet::avx512, mlgo::DataType::f32, {"6,64", "1,128"}},
    {InstructionSet::avx512, mlgo::DataType::f16, {"6,64", "1,128"}},
    {InstructionSet::avx512_vnni, mlgo::DataType::qasymm8, {"6,64", "1,128"}},
};

template <InstructionSet Set, mlgo::DataType Type = mlgo::DataType::f32>
inline constexpr FixedString builtin_text = [] {
  for (const PlainRow& row : plain_rows) {
    if (row.set == Set && row.data_type == Type) return plain_table(Set, Type, row.tiles);
  }
  return plain_table(Set, Type, {});
}();

// From measurements on Zen 3.
template <>
inline constexpr FixedString builtin_text<InstructionSet::avx2, mlgo::DataType::f32> = R"(<header>
gemm-version, [1,0,0]
ip-type, cpu
</header>
<heuristics-table>
0, avx2, 1, f32, best-performance, static, gemm-type, [m,n,k,b]
1, avx2, 1, f32, best-performance, static, gemm-config-native, [m,n,k,b]
2, avx2, 1, f32, best-performance, static, gemm-config-reshaped-only-rhs, [m,n,k,b]
3, avx2, 1, f32, best-performance, static, gemm-config-reshaped, [m,n,k,b]
</heuristics-table>
<heuristic, 0>
b, 0, var, m, <=, num, 6.0, 1, 2
l, 1, gemm-type, native
b, 2, var, n, <=, num, 256.0, 3, 4
b, 3, var, m, <=, num, 64.0, 5, 6
b, 4, var, m, <, num, 256.0, 7, 8
b, 5, var, k, <=, num, 256.0, 9, 10
l, 6, gemm-type, reshaped-only-rhs
l, 7, gemm-type, reshaped-only-rhs
b, 8, var, n, <, num, 768.0, 11, 12
l, 9, gemm-type, native
l, 10, gemm-type, reshaped-only-rhs
l, 11, gemm-type, reshaped-only-rhs
l, 12, gemm-type, reshaped
</heuristic>
<heuristic, 1>
b, 0, var, m, <=, num, 4.0, 1, 2
b, 1, var, m, <=, num, 1.0, 3, 4
b, 2, var, n, ==, num, 24.0, 5, 6
l, 3, gemm-config-native, [1,64,1]
b, 4, var, m, <=, num, 2.0, 7, 8
l, 5, gemm-config-native, [4,24,1]
l, 6, gemm-config-native, [6,16,1]
l, 7, gemm-config-native, [2,32,1]
l, 8, gemm-config-native, [4,24,1]
</heuristic>
<heuristic, 2>
b, 0, var, m, <=, num, 4.0, 1, 2
b, 1, var, m, <=, num, 1.0, 3, 4
b, 2, var, n, ==, num, 24.0, 5, 6
l, 3, gemm-config-reshaped-only-rhs, [1,64,1,1,0,0,0]
b, 4, var, m, <=, num, 2.0, 7, 8
l, 5, gemm-config-reshaped-only-rhs, [4,24,1,1,0,0,0]
l, 6, gemm-config-reshaped-only-rhs, [6,16,1,1,0,0,0]
l, 7, gemm-config-reshaped-only-rhs, [2,32,1,1,0,0,0]
l, 8, gemm-config-reshaped-only-rhs, [4,24,1,1,0,0,0]
</heuristic>
<heuristic, 3>
l, 0, gemm-config-reshaped, [6,16,1,1,1,0,0,0,0]
</heuristic>
)";

}  // namespace detail

/// The table that picks an instruction set's kernels when the caller gives none. Its leaves may change. It
/// has no trees if the set has no kernels for the type.
template <InstructionSet Set, mlgo::DataType Type = mlgo::DataType::f32>
inline constexpr mlgo::TableView builtin_table =
    mlgo::compile<detail::builtin_text<Set, Type>, mlgo::Mode::strict>;

}  // namespace graft::gemm
