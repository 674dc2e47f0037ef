#pragma once

#include <graft/gemm/block.hpp>
#include <graft/gemm/detail/scalable.hpp>
#include <graft/gemm/isa/neon.hpp>

namespace graft::gemm {
namespace detail {

#if defined(__aarch64__)

/// A caller with code of its own for SME may have left its matrix register to be saved by whoever needs it.
inline void save_dormant_matrix() {
  Index at = 0, count = 0;
  asm volatile(
      ".arch_extension sme\n"
      "mrs %[at], tpidr2_el0\n"
      "cbz %[at], 3f\n"
      "ldrh %w[count], [%[at], #8]\n"
      "ldr %[at], [%[at]]\n"
      "cbz %[count], 2f\n"
      "cbz %[at], 2f\n"
      "mov w12, #0\n"
      "1: str za[w12, 0], [%[at]]\n"
      "addsvl %[at], %[at], #1\n"
      "add w12, w12, #1\n"
      "cmp w12, %w[count]\n"
      "b.lo 1b\n"
      "2: msr tpidr2_el0, xzr\n"
      "3:\n"
      : [at] "=&r"(at), [count] "=&r"(count)
      :
      : "cc", "memory", "x12");
}

// clang-format off
// Moves `count` rows between memory, from `row` on, and two tiles side by side.
#define GRAFT_SME_ROWS(move, zeroing, count, left_tile, right_tile) \
  "mov w12, #0\n" \
  "9: " #move " {za" #left_tile "h.s[w12, 0]}, p0" zeroing ", [%[row]]\n" \
  ".if %c[vectors] > 1\n" #move " {za" #right_tile "h.s[w12, 0]}, p0" zeroing ", [%[row], %[lanes], lsl #2]\n.endif\n" \
  "add %[row], %[row], %[sums_stride]\nadd w12, w12, #1\ncmp w12, %w[" #count "]\nb.lo 9b\n"
#define GRAFT_SME_SUMS(move, zeroing) \
  "mov %[row], %[sums]\n" GRAFT_SME_ROWS(move, zeroing, upper, 0, 1) \
  ".if %c[stacks] > 1\n" GRAFT_SME_ROWS(move, zeroing, lower, 2, 3) ".endif\n"
#define GRAFT_SME_ADD(tile, a, b) \
  ".if %c[size] == 1\nsmopa za" #tile ".s, p0/m, p0/m, z" #a ".b, z" #b ".b\n" \
  ".elseif %c[size] == 2\nbfmopa za" #tile ".s, p0/m, p0/m, z" #a ".h, z" #b ".h\n" \
  ".else\nfmopa za" #tile ".s, p0/m, p0/m, z" #a ".s, z" #b ".s\n.endif\n"

/// Outer products of A's two stacks, in z0 and z1, and B's two vectors, in z2 and z3, into four tiles. A
/// stack has as many rows as a vector has lanes.
template <class T>
struct SmeKernel {
  using Element = T;
  static constexpr Layout layout{.lanes = at_run_time, .group = 4 / sizeof(T), .stacks_rows = true, .signed_a = true};
  static constexpr std::array tiles{Registers{2, 2}};

  static Index lanes() {
    Index bytes = 0;
    asm volatile(".arch_extension sme\nrdsvl %0, #1" : "=r"(bytes));
    return lanes_within(bytes);
  }

  template <int Stacks, int Vectors>
  [[gnu::noinline]] static void multiply(const Block<T>& block) {
    constexpr Index size = sizeof(T);
    const Index side = lanes(), upper = std::min(block.rows, side);
    const void *a = block.a, *b = block.b, *row = nullptr;
    Index left = block.groups;
    save_dormant_matrix();
    asm volatile(
        ".arch_extension sme\n"
        "smstart\n"
        "whilelo p0.b, xzr, %[width]\n"
        "zero {za}\n"
        "cbz %w[adds], 1f\n"
        GRAFT_SME_SUMS(ld1w, "/z")
        "1: cbz %[left], 3f\n"
        "2: ld1b z0.b, p0/z, [%[a]]\n"
        "ld1b z2.b, p0/z, [%[b]]\n"
        GRAFT_SME_ADD(0, 0, 2)
        ".if %c[vectors] > 1\n"
        "ld1b z3.b, p0/z, [%[b], %[b_vector_stride]]\n"
        GRAFT_SME_ADD(1, 0, 3)
        ".endif\n"
        ".if %c[stacks] > 1\n"
        "ld1b z1.b, p0/z, [%[a], %[stack_stride]]\n"
        GRAFT_SME_ADD(2, 1, 2)
        ".if %c[vectors] > 1\n"
        GRAFT_SME_ADD(3, 1, 3)
        ".endif\n"
        ".endif\n"
        "add %[a], %[a], %[width]\n"
        "add %[b], %[b], %[b_group_stride]\n"
        "subs %[left], %[left], #1\n"
        "b.ne 2b\n"
        "3:\n"
        GRAFT_SME_SUMS(st1w, "")
        "smstop\n"
        : [a] "+&r"(a), [b] "+&r"(b), [left] "+&r"(left), [row] "=&r"(row)
        : [stacks] "i"(Stacks), [vectors] "i"(Vectors), [size] "i"(size), [lanes] "r"(side), [width] "r"(4 * side),
          [upper] "r"(upper), [lower] "r"(block.rows - upper), [adds] "r"(block.adds ? 1 : 0), [sums] "r"(block.sums),
          [sums_stride] "r"(4 * block.sums_row_stride), [stack_stride] "r"(size * side * block.a_row_stride),
          [b_vector_stride] "r"(size * block.b_vector_stride), [b_group_stride] "r"(size * block.b_group_stride)
        // Entering and leaving the streaming mode clears every vector and predicate.
        : "cc", "memory", "x12", GRAFT_ALL_VECTOR_REGISTERS,
          "p0", "p1", "p2", "p3", "p4", "p5", "p6", "p7", "p8", "p9", "p10", "p11", "p12", "p13", "p14", "p15");
  }
};
// clang-format on

#undef GRAFT_SME_ROWS
#undef GRAFT_SME_SUMS
#undef GRAFT_SME_ADD

#else
template <class T>
struct SmeKernel;
#endif

}  // namespace detail

namespace isa {

/// Arm's matrix unit at any width, of which it uses up to 512 bits.
struct Sme {
  static constexpr std::string_view name = "sme";
  static constexpr bool compiles_here = detail::is_arm;
  static bool is_available() { return detail::arm().sme; }
  static constexpr bool yields_to_tuned = true;
  using Base = Neon;
  using Kernels =
      TypeList<detail::SmeKernel<float>, detail::SmeKernel<BFloat16>, detail::SmeKernel<std::uint8_t>>;
  using Floats = Base::Floats;
  using Integers = Base::Integers;
  using Dots = void;
};

}  // namespace isa
}  // namespace graft::gemm
