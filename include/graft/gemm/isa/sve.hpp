#pragma once

#include <graft/gemm/block.hpp>
#include <graft/gemm/detail/scalable.hpp>
#include <graft/gemm/isa/neon.hpp>

namespace graft::gemm {
namespace detail {

#if defined(__aarch64__)

inline Index sve_lanes() {
  Index bytes = 0;
  asm volatile(".arch_extension sve\ncntb %0" : "=r"(bytes));
  return lanes_within(bytes);
}

// clang-format off
#define GRAFT_SVE_VECTOR(EACH, vector, z) ".if " #vector " < %c[vectors]\n" EACH(vector, z) ".endif\n"
#define GRAFT_SVE_VECTORS(EACH, z0, z1, z2, z3) \
  GRAFT_SVE_VECTOR(EACH, 0, z0) GRAFT_SVE_VECTOR(EACH, 1, z1) \
  GRAFT_SVE_VECTOR(EACH, 2, z2) GRAFT_SVE_VECTOR(EACH, 3, z3)
#define GRAFT_SVE_ROW(start, EACH, stride, row, ...) \
  ".if " #row " < %c[rows]\n" start GRAFT_SVE_VECTORS(EACH, __VA_ARGS__) \
  "add %[row], %[row], %[" #stride "]\n.endif\n"
// For each row from `first` on: `start`, and then `EACH` for each of its sums.
#define GRAFT_SVE_TILE(first, stride, start, EACH) \
  "mov %[row], %[" #first "]\n" \
  GRAFT_SVE_ROW(start, EACH, stride, 0, 8, 9, 10, 11) GRAFT_SVE_ROW(start, EACH, stride, 1, 12, 13, 14, 15) \
  GRAFT_SVE_ROW(start, EACH, stride, 2, 16, 17, 18, 19) GRAFT_SVE_ROW(start, EACH, stride, 3, 20, 21, 22, 23) \
  GRAFT_SVE_ROW(start, EACH, stride, 4, 24, 25, 26, 27) GRAFT_SVE_ROW(start, EACH, stride, 5, 28, 29, 30, 31)
#define GRAFT_SVE_LOAD_B(vector, z) "ld1b z" #z ".b, p0/z, [%[at]]\nadd %[at], %[at], %[b_vector_stride]\n"
#define GRAFT_SVE_LOAD(vector, z) "ld1b z" #z ".b, p1/z, [%[at]]\nadd %[at], %[at], %[width]\n"
#define GRAFT_SVE_STORE(vector, z) "st1b z" #z ".b, p0, [%[at]]\nadd %[at], %[at], %[width]\n"
#define GRAFT_SVE_ADD(vector, z) \
  ".if %c[size] == 1\nsdot z" #z ".s, z" #vector ".b, z4.b\n" \
  ".else\nfmla z" #z ".s, p0/m, z" #vector ".s, z4.s\n.endif\n"

/// A group is four bytes of either type. B's vectors are in z0 to z3, a group of A in z4, and the sums from z8
/// on. p0 has the lanes in use. So has p1, unless the sums start at zero: then it loads none.
template <class T>
struct SveKernel {
  using Element = T;
  static constexpr Layout layout{.lanes = at_run_time, .group = 4 / sizeof(T), .signed_a = true};
  static constexpr std::array tiles{Registers{6, 4}};
  static Index lanes() { return sve_lanes(); }

  template <int Rows, int Vectors>
  [[gnu::noinline]] static void multiply(const Block<T>& block) {
    constexpr Index size = sizeof(T);
    const Index width = 4 * lanes();
    const void *a = block.a, *b = block.b, *row = nullptr, *at = nullptr;
    Index left = block.groups;
    asm volatile(
        ".arch_extension sve\n"
        "whilelo p0.b, xzr, %[width]\n"
        "whilelo p1.b, xzr, %[loaded]\n"
        GRAFT_SVE_TILE(sums, sums_stride, "mov %[at], %[row]\n", GRAFT_SVE_LOAD)
        "cbz %[left], 2f\n"
        "1: mov %[at], %[b]\n"
        GRAFT_SVE_VECTORS(GRAFT_SVE_LOAD_B, 0, 1, 2, 3)
        GRAFT_SVE_TILE(a, a_stride, "ld1rw z4.s, p0/z, [%[row]]\n", GRAFT_SVE_ADD)
        "add %[a], %[a], #4\n"
        "add %[b], %[b], %[b_group_stride]\n"
        "subs %[left], %[left], #1\n"
        "b.ne 1b\n"
        "2:\n"
        GRAFT_SVE_TILE(sums, sums_stride, "mov %[at], %[row]\n", GRAFT_SVE_STORE)
        : [a] "+&r"(a), [b] "+&r"(b), [left] "+&r"(left), [row] "=&r"(row), [at] "=&r"(at)
        : [rows] "i"(Rows), [vectors] "i"(Vectors), [size] "i"(size), [width] "r"(width),
          [loaded] "r"(block.adds ? width : 0), [sums] "r"(block.sums), [sums_stride] "r"(4 * block.sums_row_stride),
          [a_stride] "r"(size * block.a_row_stride), [b_vector_stride] "r"(size * block.b_vector_stride),
          [b_group_stride] "r"(size * block.b_group_stride)
        : "cc", "memory", "p0", "p1", GRAFT_ALL_VECTOR_REGISTERS);
  }
};
// clang-format on

#undef GRAFT_SVE_VECTOR
#undef GRAFT_SVE_VECTORS
#undef GRAFT_SVE_ROW
#undef GRAFT_SVE_TILE
#undef GRAFT_SVE_LOAD_B
#undef GRAFT_SVE_LOAD
#undef GRAFT_SVE_STORE
#undef GRAFT_SVE_ADD

#else
template <class T>
struct SveKernel;
#endif

}  // namespace detail

namespace isa {

/// Scalable vectors of any width, of which it uses up to 512 bits. It is the default only beyond 128.
struct Sve {
  static constexpr std::string_view name = "sve";
  static constexpr bool compiles_here = detail::is_arm;
  static bool is_available() { return detail::arm().sve; }
  static constexpr bool yields_to_tuned = true;
#if defined(__aarch64__)
  static bool is_preferred() { return detail::sve_lanes() > 4; }
#endif
  using Base = Neon;
  using Kernels = TypeList<detail::SveKernel<float>, detail::SveKernel<std::uint8_t>>;
  using Floats = Base::Floats;
  using Integers = Base::Integers;
  using Dots = void;
};

}  // namespace isa
}  // namespace graft::gemm
