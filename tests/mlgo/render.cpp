#include <doctest/doctest.h>

#include "mlgo/samples.hpp"
#include "support/errors.hpp"

using namespace graft;

namespace {

mlgo::Table table_for(std::string_view device) {
  return mlgo::parse(test::mlgo_header + test::mlgo_row(0, device) + "</heuristics-table>\n<heuristic, 0>\n" +
                     "b, 0, var, r_mn, <=, num, 0.5, 2, 1\n" + test::mlgo_two_leaves + "</heuristic>");
}

}  // namespace

TEST_CASE("a drawing labels the branches, their arms and the leaves") {
  CHECK(to_dot(table_for(R"(a "b" \ &c)")) == R"(digraph {
  subgraph cluster_0 {
    label="a \"b\" \\ &amp;c f32 gemm-type";
    t0n0 [label="r_mn <= 0.5"];
    t0n0 -> t0n2 [label=yes];
    t0n0 -> t0n1 [label=no];
    t0n2 [shape=box, label="reshaped"];
    t0n1 [shape=box, label="native"];
  }
}
)");
}

TEST_CASE("a header escapes whatever a device name holds") {
  const std::string header = to_header(table_for("a\"\\?\xE9"), "mine");
  CHECK(header == test::has("inline constexpr auto mine = ::graft::mlgo::compile<\n    \"<header>\\n\"\n"));
  CHECK(header == test::has(R"("0, a\042\134\077\351, 4, f32,)"));
  CHECK(header.ends_with("\"</heuristic>\\n\">;\n"));
}
