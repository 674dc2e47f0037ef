#pragma once

#include <graft/core/fixed_string.hpp>
#include <graft/gemm/detail/avx2_tables.hpp>
#include <graft/gemm/detail/plain_table.hpp>
#include <graft/gemm/instruction_set.hpp>

namespace graft::gemm::detail {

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

template <>
inline constexpr FixedString builtin_text<InstructionSet::avx2, mlgo::DataType::f32> = avx2_f32_table;
template <>
inline constexpr FixedString builtin_text<InstructionSet::avx2, mlgo::DataType::f16> = avx2_f16_table;
template <>
inline constexpr FixedString builtin_text<InstructionSet::avx2, mlgo::DataType::qasymm8> = avx2_qasymm8_table;

}  // namespace graft::gemm::detail
