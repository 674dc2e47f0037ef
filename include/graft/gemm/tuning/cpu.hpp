#pragma once

#include <graft/gemm/engine.hpp>
#include <graft/gemm/tuning/candidates.hpp>
#include <graft/gemm/tuning/detail/cpu_variants.hpp>
#include <memory>

namespace graft::gemm::tuning {

/// The compiled tiles in each family that their kernel has: those that a table loaded at run time can pick.
/// `options` gives the instruction set, which may be your own, and the threads.
template <class T>
Candidates cpu_candidates(const Options& options = {}) {
  const Engine<T> builtin(options);
  detail::CpuVariants<T> variants;
  for (const Family family : mlgo::detail::families) {
    for (const Tile tile : builtin.tiles()) {
      const mlgo::Answer leaf = detail::leaf_of(family, tile);
      auto engine = std::make_shared<const Engine<T>>(
          detail::forcing(leaf, builtin.device(), detail::data_type_of<T>, options));
      if (engine->choose({1, 1, 1}).family != family) continue;
      variants.leaves.push_back(leaf);
      variants.engines.push_back(std::move(engine));
    }
  }
  return variants.candidates(gemm::detail::started(options.threads));
}

/// The ways to multiply f32 by small weights, whose `type` is `f32_f16`, `f32_bf16`, `f32_q8` or `f32_q4`.
/// Their own kernel counts as `native`, and widening them for an f32 tile as `reshaped-only-rhs`.
template <class T = float>
Candidates weight_candidates(mlgo::DataType type, const Options& options = {}) {
  if (type < mlgo::DataType::f32_f16) detail::fail(type, " is no format of weights");
  const Engine<T> builtin(options);
  detail::CpuVariants<T> variants;
  const Matrix<const T> row{nullptr, 1, 1};
  variants.leaves.push_back(
      detail::leaf_of(Family::native, builtin.choose(row, detail::sample_weights(builtin, type, 1, 1)).tile));
  for (const Tile tile : builtin.tiles())
    variants.leaves.push_back(detail::leaf_of(Family::reshaped_only_rhs, tile));
  for (const mlgo::Answer& leaf : variants.leaves)
    variants.engines.push_back(
        std::make_shared<const Engine<T>>(detail::forcing(leaf, builtin.device(), type, options)));

  Candidates candidates = variants.candidates(gemm::detail::started(options.threads));
  candidates.data_type = type;
  candidates.always_packs_b = true;
  candidates.prepare = [engines = variants.engines, type](const Problem& problem) {
    const auto operands = std::make_shared<detail::Operands<T>>(problem);
    const PackedB<T> b = detail::sample_weights(*engines.front(), type, problem.k, problem.n);
    std::vector<Run> runs;
    runs.reserve(engines.size());
    for (const auto& engine : engines)
      runs.emplace_back([=] { engine->multiply(operands->a, b, operands->c); });
    return runs;
  };
  return candidates;
}

}  // namespace graft::gemm::tuning
