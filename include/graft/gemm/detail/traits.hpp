#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <graft/core/half.hpp>
#include <graft/gemm/epilogue.hpp>
#include <graft/gemm/instruction_set.hpp>
#include <graft/gemm/matrix.hpp>
#include <graft/mlgo/vocabulary.hpp>
#include <type_traits>

namespace graft::gemm::detail {

/// Operands are addressed in bytes, since each instruction set packs them in a form of its own.
using Bytes = const std::byte*;

/// The kernels of signed and unsigned bytes are the same: they flip the top bit of an operand that has the
/// other signedness. This type stands for both.
using Byte = std::uint8_t;

template <class T>
using KernelType = std::conditional_t<Quantized<T>, Byte, T>;

/// How tables name T. An element type without a specialisation has no kernels.
template <class T>
struct Element;

template <>
struct Element<float> {
  static constexpr mlgo::DataType data_type = mlgo::DataType::f32;
};

template <>
struct Element<Half> {
  static constexpr mlgo::DataType data_type = mlgo::DataType::f16;
};

template <Quantized T>
struct Element<T> {
  static constexpr mlgo::DataType data_type = mlgo::DataType::qasymm8;
};

/// How an instruction set's kernels take their operands.
struct Format {
  /// The columns in a vector.
  Index lanes = 0;
  /// The steps of k that one multiplication sums.
  Index group = 1;
  /// The rows that one multiplication covers. In a packed A they take turns, a group at a time.
  Index stack = 1;
  /// The bytes in a packed element, if packing changes an operand's form. Zero if it only moves elements.
  Index converted_a_size = 0;
  Index converted_b_size = 0;
  /// A tile of this many vectors is a main one, worth unrolling.
  Index main_tile_vectors = 12;
  /// The most steps that may be summed in registers.
  Index longest_sum = 4096;
  /// For bytes. B is always taken as signed.
  bool signed_a = false;
  /// Whether converting A also subtracts its zero point, which saves summing the columns of B.
  bool subtracts_a_zero_point = false;
};

/// What converting an operand does to its bytes.
struct Recoding {
  /// XORed into each: 0x80 if the kernel takes the other signedness.
  Byte flip = 0;
  /// Subtracted after that. It is zero unless the format subtracts it.
  Byte zero_point = 0;
};

inline constexpr Index cache_line_bytes = 64;

/// No instruction set has registers for more sums than this, or wider ones.
inline constexpr Index max_tile_vectors = 32;
inline constexpr Index max_lanes = 16;

// Lanes, groups and stacks are powers of two, so a small product need not wait for a division by one.
constexpr bool is_multiple(Index value, Index unit) { return (value & (unit - 1)) == 0; }
constexpr Index align_up(Index value, Index unit) { return (value + unit - 1) & -unit; }
constexpr Index units_in(Index value, Index unit) {
  return (value + unit - 1) >> std::countr_zero(static_cast<std::size_t>(unit));
}

/// The steps that `pack_a` converts at once, unless rows are stacked: then it converts a group.
inline constexpr Index a_chunk = 16;

/// An instruction set's operations for operands of T. This is all that kernels know of a processor. The
/// primary template stands for sets that have no such kernels on this architecture.
///
///   lanes, format                   see above
///   Sum, A, B                       a vector of sums, and the factors of one multiplication
///   clear, multiply_add
///   load_a, load_b                  from a packed operand, or from any that needs no conversion
///   read_a, pack_a, pack_b          from an operand that needs conversion
///   store_sums                      for f16 and bytes: writes or adds to 32-bit sums in memory
///   Finish                          for f16 and bytes: the operations that turn those sums into C
///   ForBAhead                       optional: these operations for a B that is packed ahead in another form
///   run                             the door into code that may use the set's instructions
///
/// Vectors are wrapped in a struct and passed by reference, so that no signature depends on the instructions
/// that a function is compiled for.
template <InstructionSet Set, class T>
struct Traits {
  static constexpr Index lanes = 0;
};

template <InstructionSet Set>
struct Traits<Set, std::int8_t> : Traits<Set, Byte> {};

/// `run` for code that needs no more than the compiler's own target.
struct Baseline {
  template <class Kernel, class Job>
  [[gnu::flatten]] static void run(const Job& job) {
    Kernel::compute(job);
  }
};

template <class T>
[[gnu::always_inline]] inline T load_unaligned(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
[[gnu::always_inline]] inline void store_unaligned(void* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

template <class T, int Lanes>
struct GenericVector {
  using Type [[gnu::vector_size(sizeof(T) * Lanes)]] = T;
};

/// The compiler's generic vectors, which become whatever the processor has.
template <class T, int Lanes>
using Generic = typename GenericVector<T, Lanes>::Type;

}  // namespace graft::gemm::detail

// Sums stay in registers only if every loop over them is unrolled whole.
#define GRAFT_UNROLLED _Pragma("GCC unroll 32")
