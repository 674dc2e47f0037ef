#pragma once

#include <array>
#include <charconv>
#include <filesystem>
#include <graft/core/detail/text.hpp>
#include <graft/core/output_file.hpp>
#include <graft/mlgo/table.hpp>
#include <string>

namespace graft::mlgo {

/// A leaf's value as files spell it: "reshaped" or "[6,16,1]".
inline std::string to_string(const Answer& answer) {
  using graft::detail::cat;
  if (answer.type == TreeType::gemm_type) return std::string(to_string(answer.family));
  const auto flag = [](bool value) { return value ? ",1" : ",0"; };
  const bool packs_lhs = answer.family == Family::reshaped;
  std::string text = cat("[", answer.m0, ",", answer.n0, ",", answer.k0);
  if (answer.family == Family::work_group) {
    text += cat(",", answer.v0, ",", answer.h0);
  } else if (answer.family != Family::native) {
    if (packs_lhs) text += cat(",", answer.v0);
    text += cat(",", answer.h0, packs_lhs ? flag(answer.interleave_lhs) : "", flag(answer.interleave_rhs),
                flag(answer.transpose_rhs), flag(answer.export_cl_image));
  }
  return text + "]";
}

namespace detail {

/// The shortest text that reads back as `threshold`, with the point and without the exponent.
inline std::string threshold_text(float threshold) {
  std::array<char, 64> digits{};
  char* end =
      std::to_chars(digits.data(), digits.data() + digits.size(), threshold, std::chars_format::fixed).ptr;
  const std::string text(digits.data(), end);
  return text.find('.') == std::string::npos ? text + ".0" : text;
}

inline std::string node_line(const Tree& tree, const Node& node) {
  using graft::detail::cat;
  if (node.is_leaf) return cat("l, ", node.id, ", ", tree.type, ", ", node.answer, "\n");
  const Condition& condition = node.condition;
  return cat("b, ", node.id, ", var, ", condition.feature, ", ", condition.comparison, ", num, ",
             threshold_text(condition.threshold), ", ", tree.nodes[node.if_true].id, ", ",
             tree.nodes[node.if_false].id, "\n");
}

}  // namespace detail

/// The table as text, which reads back equal. It does so in strict mode too, unless it uses a data type or
/// family that Arm Compute Library lacks. Each tree's list of variables, which readers ignore, becomes
/// `[m,n,k,b]`.
inline std::string to_string(const TableView& table) {
  using graft::detail::cat;
  std::string text = cat("<header>\ngemm-version, [", graft::detail::join(table.header().version, ","),
                         "]\nip-type, ", table.header().ip_type, "\n</header>\n<heuristics-table>\n");
  for (const Tree& tree : table.trees()) {
    text += cat(tree.id, ", ", tree.device, ", ", tree.cores, ", ", tree.data_type, ", ", tree.priority, ", ",
                tree.behavior, ", ", tree.type, ", [m,n,k,b]\n");
  }
  text += "</heuristics-table>\n";
  for (const Tree& tree : table.trees()) {
    text += cat("<heuristic, ", tree.id, ">\n");
    for (const Node& node : tree.nodes) text += detail::node_line(tree, node);
    text += "</heuristic>\n";
  }
  return text;
}

/// Saves `to_string(table)`, whole or not at all.
inline void write(const TableView& table, const std::filesystem::path& path) {
  OutputFile file(path);
  file.write(to_string(table));
  file.commit();
}

}  // namespace graft::mlgo
