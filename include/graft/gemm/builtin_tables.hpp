#pragma once

#include <graft/core/fixed_string.hpp>
#include <graft/gemm/instruction_set.hpp>
#include <graft/mlgo/compile.hpp>

namespace graft::gemm {
namespace detail {

template <InstructionSet Set>
inline constexpr FixedString builtin_text = "";

// Not tuned. Eight sums leave room for the products in sixteen registers.
template <>
inline constexpr FixedString builtin_text<InstructionSet::portable> = R"(<header>
gemm-version, [1,0,0]
ip-type, cpu
</header>
<heuristics-table>
0, portable, 1, f32, best-performance, static, gemm-type, [m,n,k,b]
1, portable, 1, f32, best-performance, static, gemm-config-native, [m,n,k,b]
2, portable, 1, f32, best-performance, static, gemm-config-reshaped-only-rhs, [m,n,k,b]
3, portable, 1, f32, best-performance, static, gemm-config-reshaped, [m,n,k,b]
</heuristics-table>
<heuristic, 0>
b, 0, var, m, <=, num, 4.0, 1, 2
l, 1, gemm-type, native
l, 2, gemm-type, reshaped-only-rhs
</heuristic>
<heuristic, 1>
b, 0, var, m, <=, num, 1.0, 1, 2
l, 1, gemm-config-native, [1,16,1]
l, 2, gemm-config-native, [4,8,1]
</heuristic>
<heuristic, 2>
b, 0, var, m, <=, num, 1.0, 1, 2
l, 1, gemm-config-reshaped-only-rhs, [1,16,1,1,0,0,0]
l, 2, gemm-config-reshaped-only-rhs, [4,8,1,1,0,0,0]
</heuristic>
<heuristic, 3>
l, 0, gemm-config-reshaped, [4,8,1,1,1,0,0,0,0]
</heuristic>
)";

// Not measured. The tile has 20 sums: with 24, g++ spills, as it loads all of a step first.
template <>
inline constexpr FixedString builtin_text<InstructionSet::neon> = R"(<header>
gemm-version, [1,0,0]
ip-type, cpu
</header>
<heuristics-table>
0, neon, 1, f32, best-performance, static, gemm-type, [m,n,k,b]
1, neon, 1, f32, best-performance, static, gemm-config-native, [m,n,k,b]
2, neon, 1, f32, best-performance, static, gemm-config-reshaped-only-rhs, [m,n,k,b]
3, neon, 1, f32, best-performance, static, gemm-config-reshaped, [m,n,k,b]
</heuristics-table>
<heuristic, 0>
b, 0, var, m, <=, num, 5.0, 1, 2
l, 1, gemm-type, native
l, 2, gemm-type, reshaped-only-rhs
</heuristic>
<heuristic, 1>
b, 0, var, m, <=, num, 1.0, 1, 2
l, 1, gemm-config-native, [1,32,1]
l, 2, gemm-config-native, [5,16,1]
</heuristic>
<heuristic, 2>
b, 0, var, m, <=, num, 1.0, 1, 2
l, 1, gemm-config-reshaped-only-rhs, [1,32,1,1,0,0,0]
l, 2, gemm-config-reshaped-only-rhs, [5,16,1,1,0,0,0]
</heuristic>
<heuristic, 3>
l, 0, gemm-config-reshaped, [5,16,1,1,1,0,0,0,0]
</heuristic>
)";

// From measurements on Zen 3.
template <>
inline constexpr FixedString builtin_text<InstructionSet::avx2> = R"(<header>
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

// Not measured. The families change where AVX2's do, and the tile has 24 sums.
template <>
inline constexpr FixedString builtin_text<InstructionSet::avx512> = R"(<header>
gemm-version, [1,0,0]
ip-type, cpu
</header>
<heuristics-table>
0, avx512, 1, f32, best-performance, static, gemm-type, [m,n,k,b]
1, avx512, 1, f32, best-performance, static, gemm-config-native, [m,n,k,b]
2, avx512, 1, f32, best-performance, static, gemm-config-reshaped-only-rhs, [m,n,k,b]
3, avx512, 1, f32, best-performance, static, gemm-config-reshaped, [m,n,k,b]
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
b, 0, var, m, <=, num, 1.0, 1, 2
l, 1, gemm-config-native, [1,128,1]
l, 2, gemm-config-native, [6,64,1]
</heuristic>
<heuristic, 2>
b, 0, var, m, <=, num, 1.0, 1, 2
l, 1, gemm-config-reshaped-only-rhs, [1,128,1,1,0,0,0]
l, 2, gemm-config-reshaped-only-rhs, [6,64,1,1,0,0,0]
</heuristic>
<heuristic, 3>
l, 0, gemm-config-reshaped, [6,64,1,1,1,0,0,0,0]
</heuristic>
)";

}  // namespace detail

/// The table that picks an instruction set's kernels when the caller gives none. Its leaves may change.
template <InstructionSet Set>
inline constexpr mlgo::TableView builtin_table = mlgo::compile<detail::builtin_text<Set>, mlgo::Mode::strict>;

}  // namespace graft::gemm
