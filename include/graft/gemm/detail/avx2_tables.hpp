#pragma once

// Written by the tuner from its default sweep, on one thread of Zen 3: `graft tune --isa avx2 --dtype TYPE`.

namespace graft::gemm::detail {

inline constexpr char avx2_f32_table[] = R"(<header>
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
b, 0, var, m, <=, num, 5.5, 1, 2
l, 1, gemm-type, native
b, 2, var, n, <=, num, 48.0, 3, 4
l, 3, gemm-type, native
b, 4, var, k, <=, num, 210.0, 5, 6
b, 5, var, workload, <=, num, 450.0, 7, 8
b, 6, var, m, <=, num, 11.0, 9, 10
l, 7, gemm-type, native
b, 8, var, k, <=, num, 36.0, 11, 12
b, 9, var, r_mn, <=, num, 0.014, 13, 14
l, 10, gemm-type, reshaped-only-rhs
b, 11, var, r_mn, <=, num, 0.0022, 15, 16
l, 12, gemm-type, reshaped-only-rhs
l, 13, gemm-type, native
l, 14, gemm-type, reshaped-only-rhs
l, 15, gemm-type, native
b, 16, var, workload, <=, num, 1900.0, 17, 18
l, 17, gemm-type, native
l, 18, gemm-type, reshaped-only-rhs
</heuristic>
<heuristic, 1>
b, 0, var, m, <=, num, 2.4, 1, 2
b, 1, var, m, <=, num, 1.4, 3, 4
b, 2, var, n, <=, num, 38.0, 5, 6
l, 3, gemm-config-native, [1,64,1]
l, 4, gemm-config-native, [2,32,1]
b, 5, var, r_mn, <=, num, 0.15, 7, 8
b, 6, var, m, <=, num, 3.5, 9, 10
l, 7, gemm-config-native, [4,24,1]
l, 8, gemm-config-native, [6,16,1]
l, 9, gemm-config-native, [4,24,1]
l, 10, gemm-config-native, [6,16,1]
</heuristic>
<heuristic, 2>
b, 0, var, m, <=, num, 2.4, 1, 2
b, 1, var, m, <=, num, 1.4, 3, 4
b, 2, var, n, <=, num, 38.0, 5, 6
b, 3, var, n, <=, num, 17.0, 7, 8
l, 4, gemm-config-reshaped-only-rhs, [2,32,1,1,0,0,0]
l, 5, gemm-config-reshaped-only-rhs, [6,16,1,1,0,0,0]
b, 6, var, m, <=, num, 4.5, 9, 10
l, 7, gemm-config-reshaped-only-rhs, [6,16,1,1,0,0,0]
l, 8, gemm-config-reshaped-only-rhs, [1,64,1,1,0,0,0]
l, 9, gemm-config-reshaped-only-rhs, [4,24,1,1,0,0,0]
b, 10, var, m, <=, num, 6.5, 11, 12
l, 11, gemm-config-reshaped-only-rhs, [6,16,1,1,0,0,0]
b, 12, var, m, <=, num, 10.0, 13, 14
l, 13, gemm-config-reshaped-only-rhs, [4,24,1,1,0,0,0]
l, 14, gemm-config-reshaped-only-rhs, [6,16,1,1,0,0,0]
</heuristic>
<heuristic, 3>
b, 0, var, m, <=, num, 2.4, 1, 2
b, 1, var, m, <=, num, 1.4, 3, 4
b, 2, var, n, <=, num, 38.0, 5, 6
l, 3, gemm-config-reshaped, [1,64,1,1,1,0,0,0,0]
l, 4, gemm-config-reshaped, [2,32,1,1,1,0,0,0,0]
l, 5, gemm-config-reshaped, [6,16,1,1,1,0,0,0,0]
b, 6, var, m, <=, num, 4.5, 7, 8
l, 7, gemm-config-reshaped, [4,24,1,1,1,0,0,0,0]
b, 8, var, m, <=, num, 6.5, 9, 10
l, 9, gemm-config-reshaped, [6,16,1,1,1,0,0,0,0]
b, 10, var, m, <=, num, 10.0, 11, 12
l, 11, gemm-config-reshaped, [4,24,1,1,1,0,0,0,0]
l, 12, gemm-config-reshaped, [6,16,1,1,1,0,0,0,0]
</heuristic>
)";

inline constexpr char avx2_f16_table[] = R"(<header>
gemm-version, [1,0,0]
ip-type, cpu
</header>
<heuristics-table>
0, avx2, 1, f16, best-performance, static, gemm-type, [m,n,k,b]
1, avx2, 1, f16, best-performance, static, gemm-config-native, [m,n,k,b]
2, avx2, 1, f16, best-performance, static, gemm-config-reshaped-only-rhs, [m,n,k,b]
3, avx2, 1, f16, best-performance, static, gemm-config-reshaped, [m,n,k,b]
</heuristics-table>
<heuristic, 0>
b, 0, var, m, <=, num, 3.5, 1, 2
l, 1, gemm-type, native
b, 2, var, n, <=, num, 26.0, 3, 4
l, 3, gemm-type, native
b, 4, var, k, <=, num, 17.0, 5, 6
b, 5, var, n, <=, num, 61.0, 7, 8
b, 6, var, workload, <=, num, 65.0, 9, 10
l, 7, gemm-type, reshaped-only-rhs
l, 8, gemm-type, reshaped
b, 9, var, m, <=, num, 8.5, 11, 12
l, 10, gemm-type, reshaped
b, 11, var, r_mk, <=, num, 0.04, 13, 14
l, 12, gemm-type, reshaped
b, 13, var, r_mnk, <=, num, 26.0, 15, 16
l, 14, gemm-type, native
l, 15, gemm-type, reshaped
b, 16, var, r_nk, <=, num, 0.051, 17, 18
l, 17, gemm-type, reshaped
l, 18, gemm-type, native
</heuristic>
<heuristic, 1>
b, 0, var, n, <=, num, 57.0, 1, 2
l, 1, gemm-config-native, [6,16,1]
b, 2, var, m, <=, num, 1.4, 3, 4
l, 3, gemm-config-native, [1,64,1]
b, 4, var, n, <=, num, 64.0, 5, 6
l, 5, gemm-config-native, [1,64,1]
b, 6, var, n, <=, num, 240.0, 7, 8
b, 7, var, n, <=, num, 194.0, 9, 10
b, 8, var, m, <=, num, 12.0, 11, 12
b, 9, var, n, <=, num, 120.0, 13, 14
l, 10, gemm-config-native, [6,16,1]
b, 11, var, m, <=, num, 3.5, 15, 16
b, 12, var, n, <=, num, 390.0, 17, 18
l, 13, gemm-config-native, [6,16,1]
b, 14, var, k, <=, num, 15.0, 19, 20
b, 15, var, r_mn, <=, num, 0.0074, 21, 22
l, 16, gemm-config-native, [1,64,1]
b, 17, var, k, <=, num, 8.9, 23, 24
l, 18, gemm-config-native, [6,16,1]
l, 19, gemm-config-native, [6,16,1]
b, 20, var, r_mk, <=, num, 0.017, 25, 26
l, 21, gemm-config-native, [1,64,1]
l, 22, gemm-config-native, [6,16,1]
l, 23, gemm-config-native, [6,16,1]
l, 24, gemm-config-native, [1,64,1]
l, 25, gemm-config-native, [1,64,1]
b, 26, var, n, <=, num, 130.0, 27, 28
l, 27, gemm-config-native, [1,64,1]
b, 28, var, n, <=, num, 180.0, 29, 30
l, 29, gemm-config-native, [6,16,1]
l, 30, gemm-config-native, [1,64,1]
</heuristic>
<heuristic, 2>
b, 0, var, n, <=, num, 57.0, 1, 2
l, 1, gemm-config-reshaped-only-rhs, [6,16,1,1,0,0,0]
b, 2, var, m, <=, num, 1.4, 3, 4
l, 3, gemm-config-reshaped-only-rhs, [1,64,1,1,0,0,0]
b, 4, var, k, <=, num, 15.0, 5, 6
l, 5, gemm-config-reshaped-only-rhs, [6,16,1,1,0,0,0]
b, 6, var, n, <=, num, 64.0, 7, 8
l, 7, gemm-config-reshaped-only-rhs, [1,64,1,1,0,0,0]
b, 8, var, n, <=, num, 120.0, 9, 10
l, 9, gemm-config-reshaped-only-rhs, [6,16,1,1,0,0,0]
l, 10, gemm-config-reshaped-only-rhs, [1,64,1,1,0,0,0]
</heuristic>
<heuristic, 3>
b, 0, var, m, <=, num, 2.4, 1, 2
b, 1, var, r_mn, <=, num, 0.016, 3, 4
l, 2, gemm-config-reshaped, [6,16,1,1,1,0,0,0,0]
l, 3, gemm-config-reshaped, [1,64,1,1,1,0,0,0,0]
l, 4, gemm-config-reshaped, [6,16,1,1,1,0,0,0,0]
</heuristic>
)";

inline constexpr char avx2_qasymm8_table[] = R"(<header>
gemm-version, [1,0,0]
ip-type, cpu
</header>
<heuristics-table>
0, avx2, 1, qasymm8, best-performance, static, gemm-type, [m,n,k,b]
1, avx2, 1, qasymm8, best-performance, static, gemm-config-native, [m,n,k,b]
2, avx2, 1, qasymm8, best-performance, static, gemm-config-reshaped-only-rhs, [m,n,k,b]
3, avx2, 1, qasymm8, best-performance, static, gemm-config-reshaped, [m,n,k,b]
</heuristics-table>
<heuristic, 0>
b, 0, var, m, <=, num, 3.5, 1, 2
b, 1, var, m, <=, num, 1.4, 3, 4
b, 2, var, k, <=, num, 10.0, 5, 6
b, 3, var, workload, <=, num, 1.8, 7, 8
b, 4, var, n, <=, num, 1500.0, 9, 10
b, 5, var, n, <=, num, 48.0, 11, 12
l, 6, gemm-type, reshaped
b, 7, var, r_nk, <=, num, 0.0074, 13, 14
b, 8, var, k, <=, num, 3500.0, 15, 16
b, 9, var, n, <=, num, 370.0, 17, 18
l, 10, gemm-type, reshaped
l, 11, gemm-type, reshaped-only-rhs
l, 12, gemm-type, reshaped
l, 13, gemm-type, native
l, 14, gemm-type, reshaped
l, 15, gemm-type, native
l, 16, gemm-type, reshaped
l, 17, gemm-type, reshaped
b, 18, var, r_nk, <=, num, 0.55, 19, 20
l, 19, gemm-type, native
b, 20, var, workload, <=, num, 117.0, 21, 22
l, 21, gemm-type, reshaped
l, 22, gemm-type, native
</heuristic>
<heuristic, 1>
b, 0, var, m, <=, num, 1.4, 1, 2
b, 1, var, n, <=, num, 55.0, 3, 4
l, 2, gemm-config-native, [6,16,1]
l, 3, gemm-config-native, [6,16,1]
l, 4, gemm-config-native, [1,64,1]
</heuristic>
<heuristic, 2>
b, 0, var, n, <=, num, 59.0, 1, 2
l, 1, gemm-config-reshaped-only-rhs, [6,16,1,1,0,0,0]
b, 2, var, k, <=, num, 31.0, 3, 4
l, 3, gemm-config-reshaped-only-rhs, [6,16,1,1,0,0,0]
l, 4, gemm-config-reshaped-only-rhs, [1,64,1,1,0,0,0]
</heuristic>
<heuristic, 3>
b, 0, var, m, <=, num, 1.4, 1, 2
b, 1, var, n, <=, num, 36.0, 3, 4
l, 2, gemm-config-reshaped, [6,16,1,1,1,0,0,0,0]
l, 3, gemm-config-reshaped, [6,16,1,1,1,0,0,0,0]
l, 4, gemm-config-reshaped, [1,64,1,1,1,0,0,0,0]
</heuristic>
)";

}  // namespace graft::gemm::detail
