#pragma once

#include <graft/gemm/engine.hpp>
#include <graft/gemm/tuning/candidates.hpp>
#include <graft/gemm/tuning/detail/operands.hpp>
#include <graft/mlgo/table.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace graft::gemm::tuning::detail {

inline mlgo::Answer leaf_of(Family family, Tile tile) {
  return {.type = mlgo::config_tree_type(family),
          .family = family,
          .m0 = static_cast<std::uint32_t>(tile.rows),
          .n0 = static_cast<std::uint32_t>(tile.columns),
          .k0 = 1,
          .v0 = family == Family::reshaped ? 1U : 0U,
          .h0 = family != Family::native ? 1U : 0U};
}

/// Options under which an engine for `device` gives every product to one variant.
inline Options forcing(const mlgo::Answer& variant, std::string_view device, mlgo::DataType data_type,
                       Options options) {
  struct Storage {
    std::array<mlgo::Node, 2> leaves;
    std::array<mlgo::Tree, 2> trees;
  };
  const auto storage = std::make_shared<Storage>();
  storage->leaves = {mlgo::Node{.answer = {.family = variant.family}}, mlgo::Node{.answer = variant}};
  for (std::size_t i = 0; i < storage->trees.size(); ++i) {
    const mlgo::Node& leaf = storage->leaves[i];
    storage->trees[i] = {
        .device = device, .data_type = data_type, .type = leaf.answer.type, .nodes = {&leaf, 1}};
  }
  options.table = mlgo::Table({{}, storage->trees}, storage);
  return options;
}

/// Ordinary numbers in that format. Integers have blocks of 32.
template <class T>
PackedB<T> sample_weights(const Engine<T>& engine, mlgo::DataType type, Index rows, Index columns) {
  using enum mlgo::DataType;
  const Half half(1.0F);
  const BFloat16 bfloat(1.0F);
  if (type == f32_f16) return engine.pack_b(Matrix{&half, rows, columns, 0, 0});
  if (type == f32_bf16) return engine.pack_b(Matrix{&bfloat, rows, columns, 0, 0});
  constexpr Index block = 32;
  const std::vector<std::uint8_t> column(static_cast<std::size_t>(rows), 0x35);
  const float scale = 0.5F;
  return engine.pack_b(
      QuantizedWeights{.data = column.data(),
                       .rows = rows,
                       .columns = columns,
                       .bits = type == f32_q4 ? 4 : 8,
                       .is_signed = true,
                       .column_stride = 0,
                       .block_size = block,
                       .scales = {&scale, gemm::detail::divide_up(rows, block), columns, 0, 0}});
}

/// Variants, each with an engine that is forced to it.
template <class T>
struct CpuVariants {
  std::vector<mlgo::Answer> leaves;
  std::vector<std::shared_ptr<const Engine<T>>> engines;

  std::vector<Run> operator()(const Problem& problem) const {
    const auto operands = std::make_shared<Operands<T>>(problem);
    // A packed operand suits every tile.
    const auto a = problem.packed == PackedAhead::a ? engines.front()->pack_a(operands->a) : PackedA<T>();
    const auto b = problem.packed == PackedAhead::b ? engines.front()->pack_b(operands->b) : PackedB<T>();
    std::vector<Run> runs(leaves.size());
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (!applies(leaves[i].family, problem)) continue;
      const auto run = [&, engine = engines[i]](const auto& left, const auto& right) -> Run {
        return [=] { engine->multiply(left, right, operands->c); };
      };
      switch (problem.packed) {
        case PackedAhead::neither: runs[i] = run(operands->a, operands->b); break;
        case PackedAhead::a: runs[i] = run(a, operands->b); break;
        case PackedAhead::b: runs[i] = run(operands->a, b); break;
      }
    }
    return runs;
  }

  Candidates candidates(const Threads& threads) const {
    return {std::string(engines.front()->device()), data_type_of<T>, leaves, *this,
            static_cast<std::uint32_t>(threads.count)};
  }
};

}  // namespace graft::gemm::tuning::detail
