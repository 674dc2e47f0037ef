#include <doctest/doctest.h>

#include <mlgo/samples.hpp>

using namespace graft;

namespace {

std::optional<mlgo::Answer> ask_toy(const mlgo::Table& table, const mlgo::Sizes& sizes) {
  return table.query(mlgo::TreeType::gemm_type, "toy", mlgo::DataType::f32, sizes);
}

bool holds(const std::string& condition, const mlgo::Sizes& sizes) {
  return ask_toy(mlgo::parse(test::mlgo_with_branch(condition)), sizes)->family == mlgo::Family::native;
}

}  // namespace

TEST_CASE("each feature has its formula") {
  for (const char* condition :
       {"m, ==, num, 60", "n, ==, num, 12", "k, ==, num, 3", "b, ==, num, 2", "r_mn, ==, num, 5",
        "r_mk, ==, num, 20", "r_nk, ==, num, 4", "r_mnk, ==, num, 15", "workload, ==, num, 72"}) {
    CAPTURE(condition);
    CHECK(holds(condition, {60, 12, 3, 2}));
    CHECK_FALSE(holds(condition, {61, 13, 4, 3}));
  }
}

TEST_CASE("each comparison is right at its boundary") {
  const auto pattern = [](const std::string& comparison) {
    std::string results;
    for (const std::uint32_t m : {3, 4, 5})
      results += holds("m, " + comparison + ", num, 4.", {m}) ? 'y' : 'n';
    return results;
  };
  CHECK(pattern("<") == "ynn");
  CHECK(pattern("<=") == "yyn");
  CHECK(pattern("==") == "nyn");
  CHECK(pattern(">=") == "nyy");
  CHECK(pattern(">") == "nny");
  CHECK(holds("r_mn, ==, num, 0.", {1, 20000}));
  CHECK_FALSE(holds("r_mn, ==, num, 0.", {1, 5000}));
}

TEST_CASE("features round to binary32 at each step") {
  CHECK(holds("r_mnk, <, num, 30.", {2, 2, 30}));
  CHECK(holds("workload, ==, num, 5877761.5", {4097, 4099, 1, 7}));
  CHECK_FALSE(holds("m, >, num, 16777216.", {16777217}));
}

TEST_CASE("a size of zero gives infinity or fails every comparison") {
  CHECK(holds("r_mn, >, num, 1000000.", {1, 0}));
  CHECK(holds("r_mnk, ==, num, 0.", {5, 1, 0}));
  for (const std::string comparison : {"<", "<=", "==", ">=", ">"}) {
    CHECK_FALSE(holds("r_mn, " + comparison + ", num, 0.", {0, 0}));
    CHECK_FALSE(holds("r_mnk, " + comparison + ", num, 0.", {1, 0, 0}));
  }
}

TEST_CASE("a query passes through at most 1001 branches") {
  std::string nodes = "l, 2004, gemm-type, reshaped\n";
  for (int i = 0; i < 1002; ++i) {
    nodes += detail::cat("b, ", 2 * i, ", var, m, <=, num, ", i + 1, ", ", 2 * i + 1, ", ", 2 * i + 2,
                         "\nl, ", 2 * i + 1, ", gemm-type, native\n");
  }
  const mlgo::Table table = mlgo::parse(test::mlgo_with_nodes(nodes));
  CHECK(ask_toy(table, {1001}).has_value());
  CHECK_FALSE(ask_toy(table, {1002}).has_value());
}

TEST_CASE("a key matches exactly or not at all") {
  const mlgo::Table table = mlgo::parse(test::mlgo_with_branch("m, <, num, 4."));
  CHECK(table.find(mlgo::TreeType::gemm_type, "toy", mlgo::DataType::f32)->cores == 4);
  CHECK_FALSE(table.find(mlgo::TreeType::gemm_type, "TOY", mlgo::DataType::f32).has_value());
  CHECK_FALSE(table.find(mlgo::TreeType::gemm_type, "toy", mlgo::DataType::f16).has_value());
  CHECK_FALSE(table.find(mlgo::TreeType::config_native, "toy", mlgo::DataType::f32).has_value());
}
