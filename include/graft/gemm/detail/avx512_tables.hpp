#pragma once

// Written by the tuner from its default sweep, on one thread of Zen 4. The f32 trees were trained on that and
// on the timings of a Sapphire Rapids core together.

namespace graft::gemm::detail {

inline constexpr char avx512_f32_table[] = R"(<header>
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
b, 0, var, m, <=, num, 17.0, 1, 2
l, 1, gemm-type, native
b, 2, var, n, <=, num, 48.0, 3, 4
l, 3, gemm-type, native
b, 4, var, m, <=, num, 43.0, 5, 6
b, 5, var, k, <=, num, 9200.0, 7, 8
b, 6, var, n, <=, num, 920.0, 9, 10
l, 7, gemm-type, native
l, 8, gemm-type, reshaped-only-rhs
b, 9, var, r_nk, <=, num, 4.1, 11, 12
b, 10, var, k, <=, num, 36.0, 13, 14
b, 11, var, workload, <=, num, 450.0, 15, 16
b, 12, var, k, <=, num, 11.0, 17, 18
l, 13, gemm-type, native
l, 14, gemm-type, reshaped-only-rhs
l, 15, gemm-type, native
l, 16, gemm-type, reshaped-only-rhs
l, 17, gemm-type, reshaped-only-rhs
l, 18, gemm-type, native
</heuristic>
<heuristic, 1>
b, 0, var, m, <=, num, 1.4, 1, 2
b, 1, var, n, <=, num, 28.0, 3, 4
b, 2, var, n, <=, num, 30.0, 5, 6
l, 3, gemm-config-native, [12,16,1]
b, 4, var, n, <=, num, 66.0, 7, 8
l, 5, gemm-config-native, [12,16,1]
b, 6, var, m, <=, num, 6.5, 9, 10
l, 7, gemm-config-native, [1,128,1]
b, 8, var, n, <=, num, 120.0, 11, 12
l, 9, gemm-config-native, [6,64,1]
b, 10, var, k, <=, num, 11.0, 13, 14
l, 11, gemm-config-native, [8,48,1]
b, 12, var, workload, <=, num, 64.0, 15, 16
l, 13, gemm-config-native, [12,16,1]
b, 14, var, workload, <=, num, 25.4, 17, 18
l, 15, gemm-config-native, [6,64,1]
l, 16, gemm-config-native, [1,128,1]
l, 17, gemm-config-native, [12,32,1]
b, 18, var, r_mn, <=, num, 0.0057, 19, 20
l, 19, gemm-config-native, [6,64,1]
b, 20, var, k, <=, num, 720.0, 21, 22
l, 21, gemm-config-native, [8,48,1]
l, 22, gemm-config-native, [6,64,1]
</heuristic>
<heuristic, 2>
b, 0, var, m, <=, num, 1.4, 1, 2
l, 1, gemm-config-reshaped-only-rhs, [6,64,1,1,0,0,0]
b, 2, var, n, <=, num, 30.0, 3, 4
l, 3, gemm-config-reshaped-only-rhs, [12,16,1,1,0,0,0]
b, 4, var, m, <=, num, 3.5, 5, 6
l, 5, gemm-config-reshaped-only-rhs, [8,48,1,1,0,0,0]
b, 6, var, k, <=, num, 15.0, 7, 8
l, 7, gemm-config-reshaped-only-rhs, [12,16,1,1,0,0,0]
l, 8, gemm-config-reshaped-only-rhs, [6,64,1,1,0,0,0]
</heuristic>
<heuristic, 3>
b, 0, var, m, <=, num, 1.4, 1, 2
l, 1, gemm-config-reshaped, [6,64,1,1,1,0,0,0,0]
b, 2, var, n, <=, num, 25.0, 3, 4
b, 3, var, r_mnk, <=, num, 2300.0, 5, 6
b, 4, var, m, <=, num, 3.5, 7, 8
l, 5, gemm-config-reshaped, [12,16,1,1,1,0,0,0,0]
l, 6, gemm-config-reshaped, [6,64,1,1,1,0,0,0,0]
l, 7, gemm-config-reshaped, [8,48,1,1,1,0,0,0,0]
b, 8, var, k, <=, num, 15.0, 9, 10
l, 9, gemm-config-reshaped, [12,16,1,1,1,0,0,0,0]
b, 10, var, n, <=, num, 120.0, 11, 12
b, 11, var, r_mk, <=, num, 0.009, 13, 14
l, 12, gemm-config-reshaped, [6,64,1,1,1,0,0,0,0]
l, 13, gemm-config-reshaped, [8,48,1,1,1,0,0,0,0]
b, 14, var, r_mk, <=, num, 0.0126, 15, 16
l, 15, gemm-config-reshaped, [6,64,1,1,1,0,0,0,0]
b, 16, var, m, <=, num, 43.0, 17, 18
l, 17, gemm-config-reshaped, [8,48,1,1,1,0,0,0,0]
l, 18, gemm-config-reshaped, [6,64,1,1,1,0,0,0,0]
</heuristic>)";

inline constexpr char avx512_qasymm8_table[] = R"(<header>
gemm-version, [1,0,0]
ip-type, cpu
</header>
<heuristics-table>
0, avx512-vnni, 1, qasymm8, best-performance, static, gemm-type, [m,n,k,b]
1, avx512-vnni, 1, qasymm8, best-performance, static, gemm-config-native, [m,n,k,b]
2, avx512-vnni, 1, qasymm8, best-performance, static, gemm-config-reshaped-only-rhs, [m,n,k,b]
3, avx512-vnni, 1, qasymm8, best-performance, static, gemm-config-reshaped, [m,n,k,b]
</heuristics-table>
<heuristic, 0>
b, 0, var, workload, <=, num, 480.0, 1, 2
b, 1, var, r_mk, <=, num, 0.043, 3, 4
l, 2, gemm-type, reshaped-only-rhs
l, 3, gemm-type, native
b, 4, var, r_mn, <=, num, 0.3, 5, 6
b, 5, var, workload, <=, num, 7.7, 7, 8
l, 6, gemm-type, reshaped-only-rhs
l, 7, gemm-type, reshaped
b, 8, var, r_mk, <=, num, 0.26, 9, 10
l, 9, gemm-type, native
l, 10, gemm-type, reshaped-only-rhs
</heuristic>
<heuristic, 1>
b, 0, var, m, <=, num, 1.4, 1, 2
b, 1, var, n, <=, num, 3500.0, 3, 4
b, 2, var, m, <=, num, 6.5, 5, 6
b, 3, var, n, <=, num, 36.0, 7, 8
l, 4, gemm-config-native, [1,128,1]
b, 5, var, n, <=, num, 4.5, 9, 10
b, 6, var, k, <=, num, 63.0, 11, 12
l, 7, gemm-config-native, [12,32,1]
l, 8, gemm-config-native, [6,64,1]
l, 9, gemm-config-native, [12,16,1]
b, 10, var, r_mk, <=, num, 0.0049, 13, 14
b, 11, var, n, <=, num, 8.5, 15, 16
l, 12, gemm-config-native, [12,32,1]
l, 13, gemm-config-native, [6,64,1]
b, 14, var, r_mn, <=, num, 0.38, 17, 18
l, 15, gemm-config-native, [12,16,1]
l, 16, gemm-config-native, [12,32,1]
l, 17, gemm-config-native, [12,32,1]
l, 18, gemm-config-native, [6,64,1]
</heuristic>
<heuristic, 2>
b, 0, var, m, <=, num, 1.4, 1, 2
l, 1, gemm-config-reshaped-only-rhs, [12,32,1,1,0,0,0]
b, 2, var, n, <=, num, 59.0, 3, 4
b, 3, var, n, <=, num, 16.0, 7, 8
b, 4, var, r_nk, <=, num, 7.0, 5, 6
l, 5, gemm-config-reshaped-only-rhs, [6,64,1,1,0,0,0]
l, 6, gemm-config-reshaped-only-rhs, [12,16,1,1,0,0,0]
l, 7, gemm-config-reshaped-only-rhs, [12,16,1,1,0,0,0]
l, 8, gemm-config-reshaped-only-rhs, [12,32,1,1,0,0,0]
</heuristic>
<heuristic, 3>
b, 0, var, m, <=, num, 1.4, 1, 2
l, 1, gemm-config-reshaped, [12,32,1,1,1,0,0,0,0]
b, 2, var, n, <=, num, 48.0, 3, 4
l, 3, gemm-config-reshaped, [12,32,1,1,1,0,0,0,0]
b, 4, var, k, <=, num, 95.0, 5, 6
b, 5, var, m, <=, num, 4.5, 7, 8
l, 6, gemm-config-reshaped, [6,64,1,1,1,0,0,0,0]
l, 7, gemm-config-reshaped, [6,64,1,1,1,0,0,0,0]
l, 8, gemm-config-reshaped, [12,16,1,1,1,0,0,0,0]
</heuristic>)";

inline constexpr char avx512_bf16_table[] = R"(<header>
gemm-version, [1,0,0]
ip-type, cpu
</header>
<heuristics-table>
0, avx512-bf16, 1, bf16, best-performance, static, gemm-type, [m,n,k,b]
1, avx512-bf16, 1, bf16, best-performance, static, gemm-config-native, [m,n,k,b]
2, avx512-bf16, 1, bf16, best-performance, static, gemm-config-reshaped-only-rhs, [m,n,k,b]
3, avx512-bf16, 1, bf16, best-performance, static, gemm-config-reshaped, [m,n,k,b]
</heuristics-table>
<heuristic, 0>
b, 0, var, m, <=, num, 6.5, 1, 2
b, 1, var, r_mk, <=, num, 0.084, 3, 4
b, 2, var, workload, <=, num, 860.0, 5, 6
l, 3, gemm-type, native
b, 4, var, workload, <=, num, 7.4, 7, 8
b, 5, var, m, <=, num, 19.0, 9, 10
l, 6, gemm-type, reshaped-only-rhs
l, 7, gemm-type, reshaped
l, 8, gemm-type, native
l, 9, gemm-type, native
b, 10, var, n, <=, num, 43.0, 11, 12
b, 11, var, workload, <=, num, 10.0, 13, 14
b, 12, var, k, <=, num, 30.0, 15, 16
l, 13, gemm-type, reshaped-only-rhs
l, 14, gemm-type, native
l, 15, gemm-type, reshaped-only-rhs
l, 16, gemm-type, native
</heuristic>
<heuristic, 1>
b, 0, var, m, <=, num, 1.4, 1, 2
b, 1, var, n, <=, num, 36.0, 3, 4
b, 2, var, n, <=, num, 36.0, 5, 6
b, 3, var, n, <=, num, 28.0, 7, 8
l, 4, gemm-config-native, [6,64,1]
b, 5, var, n, <=, num, 16.0, 9, 10
b, 6, var, r_mk, <=, num, 0.27, 11, 12
l, 7, gemm-config-native, [12,16,1]
l, 8, gemm-config-native, [12,32,1]
l, 9, gemm-config-native, [12,16,1]
l, 10, gemm-config-native, [12,32,1]
b, 11, var, r_mk, <=, num, 0.0018, 13, 14
l, 12, gemm-config-native, [6,64,1]
l, 13, gemm-config-native, [6,64,1]
b, 14, var, r_mn, <=, num, 0.0049, 15, 16
l, 15, gemm-config-native, [6,64,1]
b, 16, var, k, <=, num, 450.0, 17, 18
l, 17, gemm-config-native, [12,32,1]
b, 18, var, n, <=, num, 47.0, 19, 20
l, 19, gemm-config-native, [12,32,1]
l, 20, gemm-config-native, [6,64,1]
</heuristic>
<heuristic, 2>
b, 0, var, m, <=, num, 2.4, 1, 2
b, 1, var, r_mn, <=, num, 0.022, 3, 4
b, 2, var, n, <=, num, 48.0, 5, 6
l, 3, gemm-config-reshaped-only-rhs, [6,64,1,1,0,0,0]
l, 4, gemm-config-reshaped-only-rhs, [12,32,1,1,0,0,0]
b, 5, var, k, <=, num, 1470.0, 7, 8
l, 6, gemm-config-reshaped-only-rhs, [6,64,1,1,0,0,0]
b, 7, var, r_mn, <=, num, 0.13, 9, 10
b, 8, var, k, <=, num, 2500.0, 11, 12
l, 9, gemm-config-reshaped-only-rhs, [12,32,1,1,0,0,0]
b, 10, var, m, <=, num, 6.9, 13, 14
l, 11, gemm-config-reshaped-only-rhs, [6,64,1,1,0,0,0]
l, 12, gemm-config-reshaped-only-rhs, [12,32,1,1,0,0,0]
l, 13, gemm-config-reshaped-only-rhs, [12,32,1,1,0,0,0]
b, 14, var, m, <=, num, 10.0, 15, 16
l, 15, gemm-config-reshaped-only-rhs, [12,16,1,1,0,0,0]
b, 16, var, n, <=, num, 26.0, 17, 18
l, 17, gemm-config-reshaped-only-rhs, [12,16,1,1,0,0,0]
l, 18, gemm-config-reshaped-only-rhs, [12,32,1,1,0,0,0]
</heuristic>
<heuristic, 3>
b, 0, var, m, <=, num, 2.4, 1, 2
b, 1, var, r_mn, <=, num, 0.022, 3, 4
b, 2, var, n, <=, num, 48.0, 5, 6
l, 3, gemm-config-reshaped, [6,64,1,1,1,0,0,0,0]
l, 4, gemm-config-reshaped, [12,32,1,1,1,0,0,0,0]
l, 5, gemm-config-reshaped, [12,32,1,1,1,0,0,0,0]
l, 6, gemm-config-reshaped, [6,64,1,1,1,0,0,0,0]
</heuristic>)";

}  // namespace graft::gemm::detail
