#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <graft/core/half.hpp>
#include <graft/gemm/epilogue.hpp>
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

template <>
struct Element<BFloat16> {
  static constexpr mlgo::DataType data_type = mlgo::DataType::bf16;
};
template <Quantized T>
struct Element<T> {
  static constexpr mlgo::DataType data_type = mlgo::DataType::qasymm8;
};

template <class T>
concept ShortFloat = std::same_as<T, Half> || std::same_as<T, BFloat16>;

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
  /// Whether a kernel can convert A, and B, as it reads it. If not, it is packed where it needs converting.
  bool converts_a_in_kernel = true;
  bool converts_b_in_kernel = true;
  /// For f32: whether a kernel can leave the end of its last vector of C alone.
  bool masks_last_vector = false;
  /// Passes are best a multiple of this many steps.
  Index depth_unit = 8;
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
/// A matrix unit's tile has no more rows and sums than these.
inline constexpr Index max_tile_rows = 32;
inline constexpr Index max_tile_sums = 1024;

// Lanes, groups and stacks are powers of two, so a small product need not wait for a division by one.
constexpr bool is_multiple(Index value, Index unit) { return (value & (unit - 1)) == 0; }
constexpr Index align_up(Index value, Index unit) { return (value + unit - 1) & -unit; }
constexpr Index units_in(Index value, Index unit) {
  return (value + unit - 1) >> std::countr_zero(static_cast<std::size_t>(unit));
}

/// The steps that `pack_a` converts at once, unless rows are stacked: then it converts a group.
inline constexpr Index a_chunk = 16;

/// The tiles of a table that has not been measured. Each fills as many registers as it can without spills.
struct PlainTiles {
  Tile usual{};
  Tile for_one_row{};
};

/// An instruction set's vector operations for one element type, from which `MicroKernel` makes every tile.
///
///   Element, lanes, format          see above
///   table or plain_tiles            the text of its built-in table, or the tiles to make one of
///   further_tiles                   optional: those to compile although that table does not name them
///   Sum, A, B                       a vector of sums, and the factors of one multiplication
///   clear, multiply_add
///   load_a, load_b                  from a packed operand, or from any that needs no conversion
///   read_a, pack_a, pack_b          from an operand that needs conversion
///   store_sums                      for all but f32: writes or adds to 32-bit sums in memory
///   Finish                          for all but f32: the operations that turn those sums into C
///   ForBAhead                       optional: these operations for a B that is packed ahead in another form
///   run                             the door into code that may use the set's instructions
///
/// Vectors are wrapped in a struct and passed by reference, so that no signature depends on the instructions
/// that a function is compiled for.
template <class Isa>
concept VectorOperations = requires { Isa::format; };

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

/// Unlike `load_unaligned`, for a vector that the caller's instructions may be too narrow to return.
template <class Vector>
[[gnu::always_inline]] inline void load_into(Vector& out, const void* from) {
  std::memcpy(&out, from, sizeof out);
}

}  // namespace graft::gemm::detail

// Sums stay in registers only if every loop over them is unrolled whole.
#define GRAFT_UNROLLED _Pragma("GCC unroll 32")
