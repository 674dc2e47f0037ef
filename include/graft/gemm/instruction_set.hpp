#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <graft/core/error.hpp>
#include <graft/core/type_list.hpp>
#include <graft/gemm/detail/set_parts.hpp>
#include <graft/gemm/isa/amx.hpp>
#include <graft/gemm/isa/avx2.hpp>
#include <graft/gemm/isa/avx512.hpp>
#include <graft/gemm/isa/avx512_bf16.hpp>
#include <graft/gemm/isa/avx512_vnni.hpp>
#include <graft/gemm/isa/avx_vnni.hpp>
#include <graft/gemm/isa/neon.hpp>
#include <graft/gemm/isa/neon_bf16.hpp>
#include <graft/gemm/isa/neon_dot.hpp>
#include <graft/gemm/isa/neon_fp16.hpp>
#include <graft/gemm/isa/neon_i8mm.hpp>
#include <graft/gemm/isa/portable.hpp>
#include <graft/gemm/isa/sme.hpp>
#include <graft/gemm/isa/sve.hpp>
#include <string_view>
#include <tuple>

namespace graft::gemm {

/// The built-in instruction sets, the more preferred later. The list may grow.
///
/// To add one, put its file in `gemm/isa/`, and its name here and in InstructionSet. Besides the members that
/// `kernels_of` describes, a built-in set needs:
///
/// - `compiles_here`: false on another architecture, where its kernels need only be declared.
/// - `Floats` and `Integers`: the vector operations for packing, epilogues and the Session's kernels, either
///   its own or its base's.
/// - `Dots`: its dot product of bytes for small weights, or `void` to leave that to an earlier set.
///
/// Its kernels may either sum Blocks, or be vector operations from which graft generates any tile that a
/// table names. `gemm/detail/traits.hpp` lists those operations.
using InstructionSets =
    TypeList<isa::Portable, isa::Neon, isa::NeonFp16, isa::NeonDot, isa::NeonI8mm, isa::NeonBf16, isa::Sve,
             isa::Sme, isa::Avx2, isa::AvxVnni, isa::Avx512, isa::Avx512Vnni, isa::Avx512Bf16, isa::Amx>;

/// A built-in instruction set. An Engine uses the last one that the processor supports and that has kernels
/// for its element type. L is the number of 32-bit lanes in the processor's vectors, of which at most 16 are
/// used.
///
/// | Set | Types | Columns in a vector | Built-in tiles | Multiplies with |
/// | --- | --- | --- | --- | --- |
/// | `portable` | f32 | 4 | 4x8, 1x16 | generic vectors |
/// | `portable` | f16, bf16, 8-bit | 4 | 4x8 | generic vectors |
/// | `neon` | f32, f16, bf16 | 4 | 5x16, 1x32 | FMLA in f32 |
/// | `neon` | 8-bit | 8 | 4x16, 1x32 | SMLAL |
/// | `neon-fp16` | f16 | 8 | 5x32, 1x64 | FMLA in f16, only with `Options::sum_in_f16` |
/// | `neon-dot` | 8-bit | 16 | 5x16, 1x32 | SDOT |
/// | `neon-i8mm` | 8-bit | 16 | 4x16 | SMMLA |
/// | `neon-bf16` | bf16 | 4 | 8x12, 2x32 | BFMMLA |
/// | `sve` | f32, 8-bit | L | 6x4L | FMLA, SDOT; a default only if L is more than 4 |
/// | `sme` | f32, bf16, 8-bit | L | 2Lx2L | FMOPA, BFMOPA, SMOPA |
/// | `avx2` | f32 | 8 | 6x16, 4x24, 2x32, 1x64 | FMA; the set also needs F16C |
/// | `avx2` | f16, bf16 | 8 | 6x16, 1x64 | FMA in f32 |
/// | `avx2` | 8-bit | 8 | 6x16, 1x64 | VPMADDWD, which cannot saturate |
/// | `avx-vnni` | 8-bit | 16 | 6x16, 1x64 | VPDPBUSD |
/// | `avx512` | f32 | 16 | 6x64, 8x48, 12x32, 12x16, 1x128 | FMA |
/// | `avx512` | f16, bf16 | 16 | 6x64, 1x128 | FMA in f32 |
/// | `avx512-vnni` | 8-bit | 16 | 6x64, 12x32, 12x16, 1x128 | VPDPBUSD |
/// | `avx512-bf16` | bf16 | 16 | 6x64, 12x32, 12x16 | VDPBF16PS |
/// | `amx` | bf16, 8-bit | 16 | 32x32 | TDPBF16PS, TDPBUSD |
///
/// The bf16 instructions of x86 and Arm take numbers below 2^-126 for zero, and Arm's round their sums to
/// odd. On Linux, checking for `amx` asks the operating system for its registers, which makes the process's
/// signal frames 8 KB larger.
enum class InstructionSet : std::uint8_t {
  portable,
  neon,
  neon_fp16,
  neon_dot,
  neon_i8mm,
  neon_bf16,
  sve,
  sme,
  avx2,
  avx_vnni,
  avx512,
  avx512_vnni,
  avx512_bf16,
  amx
};

namespace detail {

/// Its own place if it is built in, or else that of the nearest base that is.
template <class Set>
constexpr InstructionSet place_of() {
  if constexpr (list_contains<InstructionSets, Set>) {
    int place = 0, found = 0;
    for_each_type<InstructionSets>([&]<class Other> {
      if (std::is_same_v<Set, Other>) found = place;
      ++place;
    });
    return static_cast<InstructionSet>(found);
  } else {
    return place_of<typename Set::Base>();
  }
}

/// An instruction set with its type erased.
struct SetFacts {
  std::string_view name;
  InstructionSet place;
  InstructionSet base;
  bool is_own;
  bool (*is_available)();
  /// Null if it is the default wherever it is the best.
  bool (*is_preferred)() = nullptr;
  bool sums_in_f16 = false;
  /// It is passed over for the next best if a loaded table was tuned for that one alone.
  bool yields_to_tuned = false;
};

template <class Set>
inline constexpr SetFacts facts_of = [] {
  static_assert(has_all_parts<Set, list_contains<InstructionSets, Set>>());
  SetFacts facts{Set::name, place_of<Set>(), place_of<typename Set::Base>(),
                 !list_contains<InstructionSets, Set>, &Set::is_available};
  if constexpr (requires { Set::is_preferred(); }) facts.is_preferred = &Set::is_preferred;
  if constexpr (requires { Set::sums_in_f16; }) facts.sums_in_f16 = Set::sums_in_f16;
  if constexpr (requires { Set::yields_to_tuned; }) facts.yields_to_tuned = Set::yields_to_tuned;
  return facts;
}();

template <class... Sets>
struct SetTable {
  static constexpr std::array<SetFacts, sizeof...(Sets)> facts{facts_of<Sets>...};
  static constexpr std::array<InstructionSet, sizeof...(Sets)> places{place_of<Sets>()...};

  template <InstructionSet Place>
  using At = std::tuple_element_t<static_cast<std::size_t>(Place), std::tuple<Sets...>>;
};

using BuiltinSets = Apply<SetTable, InstructionSets>;

template <InstructionSet Place>
using SetAt = BuiltinSets::At<Place>;

constexpr const SetFacts& facts_at(InstructionSet set) {
  return BuiltinSets::facts.at(static_cast<std::size_t>(set));
}

}  // namespace detail

/// All of them, the more preferred later.
inline constexpr std::array instruction_sets = detail::BuiltinSets::places;
static_assert(instruction_sets.back() == InstructionSet::amx,
              "graft: each instruction set needs an enumerator");

/// "avx2". MLGO tables use this as the device name.
constexpr std::string_view to_string(InstructionSet set) { return detail::facts_at(set).name; }

namespace detail {

inline bool processor_has(InstructionSet set) { return facts_at(set).is_available(); }

/// The last of `instruction_sets` that a value of GRAFT_MAX_ISA allows.
inline InstructionSet cap_named(const char* name) {
  if (name == nullptr || *name == '\0') return instruction_sets.back();
  for (const InstructionSet set : instruction_sets) {
    if (to_string(set) == name) return set;
  }
  graft::detail::fail("GRAFT_MAX_ISA is '", name, "', which is not one of ",
                      graft::detail::join(instruction_sets));
}

inline InstructionSet cap() {
  static const InstructionSet last = cap_named(std::getenv("GRAFT_MAX_ISA"));
  return last;
}

/// Throws unless `is_supported(set)`.
inline void require(InstructionSet set) {
  if (!processor_has(set)) graft::detail::fail("this processor cannot run ", set, " kernels");
  if (set > cap()) graft::detail::fail("GRAFT_MAX_ISA is '", cap(), "', which rules out ", set, " kernels");
}

}  // namespace detail

/// Whether this processor and its operating system can run the set. The environment variable GRAFT_MAX_ISA,
/// which is read once, rules out the sets after the one that it names. Throws an Error if it names none.
inline bool is_supported(InstructionSet set) { return set <= detail::cap() && detail::processor_has(set); }

}  // namespace graft::gemm
