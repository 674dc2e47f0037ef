#pragma once

#include <graft/gemm/choice.hpp>
#include <graft/mlgo/read.hpp>

namespace graft::test {

/// A table that gives every product the same family and tile.
inline mlgo::Table table_forcing(const auto& set, gemm::Family family, gemm::Tile tile,
                                 bool export_cl_image = false,
                                 mlgo::DataType data_type = mlgo::DataType::f32) {
  const mlgo::TreeType config = mlgo::config_tree_type(family);
  std::string leaf = detail::cat(tile.rows, ",", tile.columns, ",1");
  if (family != gemm::Family::native)
    leaf += detail::cat(family == gemm::Family::reshaped ? ",1,1,0" : ",1", ",0,0,", export_cl_image ? 1 : 0);
  const std::string key = detail::cat(set, ", 1, ", data_type, ", best-performance, static, ");
  return mlgo::parse(detail::cat(
      "<header>, gemm-version, [1,0,0], ip-type, cpu, </header>, <heuristics-table>\n", "0, ", key,
      "gemm-type, []\n1, ", key, config, ", []\n</heuristics-table>\n", "<heuristic, 0>, l, 0, gemm-type, ",
      family, ", </heuristic>\n", "<heuristic, 1>, l, 0, ", config, ", [", leaf, "], </heuristic>"));
}

}  // namespace graft::test
