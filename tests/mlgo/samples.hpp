#pragma once

#include <graft/mlgo.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace graft::test {

/// Three lines.
inline const std::string mlgo_header =
    "<header>\ngemm-version, [1,0,0], ip-type, gpu\n</header>, <heuristics-table>\n";

inline std::string mlgo_row(int id, std::string_view device = "toy", std::string_view type = "gemm-type") {
  return detail::cat(id, ", ", device, ", 4, f32, best-performance, static, ", type, ", [m,n]\n");
}

/// A table of one family tree for "toy", whose nodes start on line 7.
inline std::string mlgo_with_nodes(const std::string& nodes) {
  return mlgo_header + mlgo_row(0) + "</heuristics-table>\n<heuristic, 0>\n" + nodes + "</heuristic>\n";
}

inline const std::string mlgo_two_leaves = "l, 1, gemm-type, native\nl, 2, gemm-type, reshaped\n";

/// `test` is as in "m, <, num, 4.0".
inline std::string mlgo_with_branch(const std::string& test) {
  return mlgo_with_nodes("b, 0, var, " + test + ", 1, 2\n" + mlgo_two_leaves);
}

inline std::optional<mlgo::ParseError> refusal_of(std::string_view text,
                                                  mlgo::Mode mode = mlgo::Mode::forgiving) {
  try {
    mlgo::parse(text, mode);
  } catch (const mlgo::ParseError& error) {
    return error;
  }
  return std::nullopt;
}

}  // namespace graft::test
