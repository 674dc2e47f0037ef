#pragma once

#include <graft/gemm/opencl.hpp>
#include <graft/gemm/tuning/candidates.hpp>
#include <graft/gemm/tuning/detail/operands.hpp>
#include <vector>

namespace graft::gemm::tuning::detail {

using mlgo::Family;

/// Tiles that fill a processor's vector registers.
inline std::vector<opencl::Config> configs_for_processor() {
  std::vector<opencl::Config> configs;
  const auto add = [&](Family family, std::uint32_t m0, std::uint32_t n0) {
    configs.push_back({.family = family, .m0 = m0, .n0 = n0, .k0 = 1, .v0 = 1, .h0 = 1});
  };
  for (const Family family : {Family::native, Family::reshaped_only_rhs}) {
    add(family, 1, 64);
    add(family, 3, 32);
    add(family, 6, 16);
    add(family, 8, 8);
  }
  add(Family::reshaped_only_rhs, 8, 32);
  add(Family::reshaped_only_rhs, 6, 64);
  add(Family::reshaped, 6, 16);
  add(Family::reshaped, 8, 32);
  return configs;
}

/// Tiles for one thread of a GPU. All are within the limits of Arm Compute Library's kernels too.
inline std::vector<opencl::Config> configs_for_gpu() {
  enum Rhs : std::uint8_t { plain, transposed, image };
  std::vector<opencl::Config> configs;
  const auto add = [&](Family family, std::uint32_t m0, std::uint32_t n0, std::uint32_t k0, Rhs rhs = plain) {
    configs.push_back({.family = family,
                       .m0 = m0,
                       .n0 = n0,
                       .k0 = k0,
                       .v0 = 4,
                       .h0 = 16,
                       .interleave_lhs = true,
                       .interleave_rhs = true,
                       .transpose_rhs = rhs == transposed,
                       .export_cl_image = rhs == image});
  };
  for (const Family family : {Family::native, Family::reshaped_only_rhs}) {
    add(family, 1, 2, 16);
    add(family, 1, 4, 4);
    add(family, 2, 4, 8);
    add(family, 4, 4, 4);
    add(family, 8, 4, 4);
    add(family, 4, 8, 4);
  }
  add(Family::reshaped_only_rhs, 1, 2, 16, transposed);
  add(Family::reshaped_only_rhs, 4, 4, 4, transposed);
  add(Family::reshaped_only_rhs, 4, 4, 4, image);
  add(Family::reshaped, 4, 4, 4);
  add(Family::reshaped, 4, 4, 4, transposed);
  add(Family::reshaped, 4, 4, 4, image);
  add(Family::reshaped, 8, 4, 4);
  add(Family::reshaped, 8, 8, 2);
  return configs;
}

/// Tiles, depths of a slab, and work-groups of 64 to 256.
inline std::vector<opencl::Config> configs_for_local_memory() {
  constexpr std::uint32_t listed[][5]{{8, 8, 16, 16, 16}, {8, 8, 8, 16, 16},  {8, 8, 16, 16, 8},
                                      {8, 8, 8, 8, 8},    {8, 4, 16, 16, 16}, {4, 8, 16, 8, 16},
                                      {4, 4, 16, 16, 16}, {4, 4, 32, 8, 8},   {4, 4, 16, 32, 4},
                                      {2, 4, 32, 8, 16},  {1, 4, 32, 4, 32}};
  std::vector<opencl::Config> configs;
  for (const auto& [m0, n0, k0, v0, h0] : listed)
    configs.push_back({{}, Family::work_group, m0, n0, k0, v0, h0});
  return configs;
}

inline std::vector<opencl::Config> configs_for(const opencl::detail::Capabilities& device) {
  std::vector<opencl::Config> configs = device.is_cpu ? configs_for_processor() : configs_for_gpu();
  if (!suits_work_groups(device)) return configs;
  const std::vector<opencl::Config> more = configs_for_local_memory();
  configs.insert(configs.end(), more.begin(), more.end());
  return configs;
}

/// Without the parameters that its family lacks.
inline mlgo::Answer leaf_of(const opencl::Config& config) {
  mlgo::Answer leaf = config;
  if (config.family == Family::native) leaf = {{}, config.family, config.m0, config.n0, config.k0};
  if (config.family == Family::work_group)
    leaf = {{}, config.family, config.m0, config.n0, config.k0, config.v0, config.h0};
  if (config.family == Family::reshaped_only_rhs) {
    leaf.v0 = 0;
    leaf.interleave_lhs = false;
  }
  leaf.type = mlgo::config_tree_type(config.family);
  return leaf;
}

template <class T>
std::vector<Run> opencl_runs(const opencl::Device& device, const std::vector<mlgo::Answer>& leaves,
                             const Problem& problem) {
  const Operands<T> host(problem);
  const auto a = opencl::upload(device, host.a), b = opencl::upload(device, host.b);
  const auto c = opencl::upload(device, host.c);
  std::vector<Run> runs(leaves.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const opencl::Engine<T> engine(device, {.config = leaves[i]});
    if (!applies(leaves[i].family, problem) ||
        !engine.why_unusable(leaves[i], {problem.m, problem.n, problem.k, problem.batch}).empty())
      continue;
    const auto run = [&](const auto& right) -> Run { return [=] { engine.multiply(a, right, c); }; };
    runs[i] = problem.packed == PackedAhead::b ? run(engine.pack_b(b, problem.m)) : run(b);
    runs[i]();  // so that no timing includes building a program
  }
  device.finish();
  return runs;
}

}  // namespace graft::gemm::tuning::detail
