#pragma once

#include <graft/gemm/engine.hpp>
#include <graft/gemm/tuning/candidates.hpp>
#include <graft/gemm/tuning/detail/cpu_variants.hpp>
#include <memory>

namespace graft::gemm::tuning {

/// The built-in tiles in each family: those that a table loaded at run time can pick. `options` gives the
/// instruction set and the threads.
template <class T>
Candidates cpu_candidates(const Options& options = {}) {
  const Engine<T> builtin(options);
  detail::CpuVariants<T> variants;
  for (const Family family : mlgo::detail::families) {
    for (const Tile tile : builtin.tiles()) {
      const mlgo::Answer& leaf = variants.leaves.emplace_back(detail::leaf_of(family, tile));
      variants.engines.push_back(std::make_shared<const Engine<T>>(
          detail::forcing(leaf, builtin.instruction_set(), detail::data_type_of<T>, options)));
    }
  }
  return variants.candidates(gemm::detail::started(options.threads));
}

}  // namespace graft::gemm::tuning
