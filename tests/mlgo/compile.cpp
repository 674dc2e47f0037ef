#include <doctest/doctest.h>

#include <graft/mlgo.hpp>

using namespace graft;

namespace {

constexpr FixedString four_trees_text = R"(<header>
gemm-version, [1,2,3]
ip-type, cpu
</header>
<heuristics-table>
5, my chip, 2, f16, best-memory-usage, dynamic, gemm-type, [m,n,k,b]
6, my chip, 2, f16, best-performance, static, gemm-config-native, []
7, my chip, 2, f16, best-performance, static, gemm-config-reshaped-only-rhs, [m]
8, my chip, 2, qasymm8, best-performance, static, gemm-config-reshaped, [m]
</heuristics-table>
<heuristic, 8>
l, 0, gemm-config-reshaped, [2,3,4,5,6,1,0,7,0]
</heuristic>
<heuristic, 5>
l, 30, gemm-type, native
b, 0, var, r_mnk, <, num, 0.33333333333333333, 30, 10
b, 10, var, r_mn, ==, num, 2., 11, 12
l, 11, gemm-type, reshaped-only-rhs
l, 12, gemm-type, reshaped
</heuristic>
<heuristic, 6>
l, 0, gemm-config-native, [1,8,99999999999]
</heuristic>
<heuristic, 7>
l, 0, gemm-config-reshaped-only-rhs, [4,8,2,16,0,1,1]
</heuristic>
)";

constexpr auto four_trees = mlgo::compile<four_trees_text, mlgo::Mode::strict>;

constexpr mlgo::Answer answer_of(mlgo::TreeType type, mlgo::Sizes sizes = {},
                                 mlgo::DataType data_type = mlgo::DataType::f16) {
  return four_trees.query(type, "my chip", data_type, sizes).value();
}

static_assert(answer_of(mlgo::TreeType::gemm_type, {1, 8, 1}).family == mlgo::Family::native);
static_assert(answer_of(mlgo::TreeType::gemm_type, {8, 4, 1}).family == mlgo::Family::reshaped_only_rhs);
static_assert(answer_of(mlgo::TreeType::gemm_type, {1, 0, 1}).family == mlgo::Family::reshaped);  // infinity
static_assert(answer_of(mlgo::TreeType::gemm_type, {0, 0, 0}).family == mlgo::Family::reshaped);  // NaN
static_assert(answer_of(mlgo::TreeType::config_reshaped_only_rhs).h0 == 16);
static_assert(answer_of(mlgo::TreeType::config_reshaped_only_rhs).export_cl_image);
static_assert(!four_trees.query(mlgo::TreeType::config_reshaped, "my chip", mlgo::DataType::f16, {}));
static_assert(four_trees.view().header() == mlgo::Header{{1, 2, 3}, mlgo::IpType::cpu});
static_assert(mlgo::compile<"<header>,gemm-version[1 0 0]ip-type,gpu,</header>,<heuristics-table>,</heuristics-table>">
                  .view()
                  .trees()
                  .empty());

}  // namespace

TEST_CASE("the compiler reads what the run time does, and the writer keeps it all") {
  CHECK(mlgo::parse(four_trees_text.view()) == four_trees.view());
  CHECK(mlgo::parse(mlgo::to_string(four_trees), mlgo::Mode::strict) == four_trees.view());
}

TEST_CASE("answers and keywords are spelled as in files") {
  CHECK(to_string(answer_of(mlgo::TreeType::gemm_type, {8, 4, 1})) == "reshaped-only-rhs");
  CHECK(to_string(answer_of(mlgo::TreeType::config_native)) == "[1,8,2147483647]");
  CHECK(to_string(answer_of(mlgo::TreeType::config_reshaped_only_rhs)) == "[4,8,2,16,0,1,1]");
  CHECK(to_string(answer_of(mlgo::TreeType::config_reshaped, {}, mlgo::DataType::qasymm8)) ==
        "[2,3,4,5,6,1,0,1,0]");
  CHECK(mlgo::from_string<mlgo::TreeType>("gemm-config-native") == mlgo::TreeType::config_native);
  CHECK(mlgo::from_string<mlgo::DataType>("bf16") == mlgo::DataType::bf16);
  CHECK_FALSE(mlgo::from_string<mlgo::DataType>("f64").has_value());
}
