// Training on costs that follow known rules.

#include <doctest/doctest.h>

#include <functional>
#include <graft/mlgo.hpp>
#include <random>

#include "support/errors.hpp"

using namespace graft;
using mlgo::Family;
using mlgo::Sizes;
using test::error_of;
using test::has;

namespace {

mlgo::Answer variant(Family family, std::uint32_t m0) {
  return {config_tree_type(family),          family, m0, 4, 4, family == Family::reshaped ? 1U : 0U,
          family != Family::native ? 1U : 0U};
}

const std::vector two_tiles{variant(Family::native, 1), variant(Family::native, 8)};

using Costs = std::function<std::vector<double>(const Sizes&)>;

mlgo::Measurements measured(const std::vector<mlgo::Answer>& variants, const Costs& costs, std::size_t count,
                            unsigned seed = 1) {
  std::mt19937 random(seed);
  const auto size = [&] {
    return static_cast<std::uint32_t>(std::exp2(static_cast<double>(random() % 1000) / 100));
  };
  mlgo::Measurements result{"toy", mlgo::DataType::f32, variants};
  while (result.samples.size() < count) {
    const Sizes sizes{size(), size(), size(), size()};
    result.samples.push_back({sizes, costs(sizes)});
  }
  return result;
}

std::vector<double> first_wins_if(bool wins) { return {wins ? 1.0 : 2.0, wins ? 2.0 : 1.0}; }

mlgo::Tree native_tree(const mlgo::Table& table) {
  return table.find(mlgo::TreeType::config_native, "toy", mlgo::DataType::f32).value();
}

mlgo::Table trained(const mlgo::Measurements& measurements, const mlgo::TrainOptions& options = {}) {
  return train(mlgo::IpType::gpu, measurements, options);
}

}  // namespace

TEST_CASE("a rule on any of the nine features takes one branch") {
  for (int index = 0; index < 9; ++index) {
    const auto feature = static_cast<mlgo::Feature>(index);
    INFO(std::string(to_string(feature)));
    const mlgo::Condition rule{feature, mlgo::Comparison::less,
                               feature == mlgo::Feature::workload ? 900.0F : 9.0F};
    const auto data =
        measured(two_tiles, [&](const Sizes& sizes) { return first_wins_if(rule.holds(sizes)); }, 80);
    const mlgo::Table table = trained(data);
    REQUIRE(native_tree(table).nodes.size() == 3);
    CHECK(native_tree(table).nodes[0].condition.feature == feature);
    CHECK(regret(table, data).worst == 0);
  }
}

TEST_CASE("an island is found, though no one cut saves anything") {
  const auto data = measured(
      two_tiles, [](const Sizes& sizes) { return first_wins_if(sizes.k > 16 && sizes.k < 64); }, 120);
  const mlgo::Table table = trained(data);
  CHECK(native_tree(table).nodes.size() == 5);
  CHECK(regret(table, data).worst == 0);
}

TEST_CASE("a leaf goes to the cheapest variant, not to the one that wins most often") {
  mlgo::Measurements data{"toy", mlgo::DataType::f32, two_tiles};
  data.samples.assign(9, {{8, 8, 8}, {100, 101}});
  data.samples.push_back({{8, 8, 8}, {3, 1}});
  const mlgo::Table table = trained(data);
  CHECK(native_tree(table).query({8, 8, 8})->m0 == 8);
  const mlgo::Regret score = regret(table, data);
  CHECK(score.mean == doctest::Approx(0.009));
  CHECK(score.worst == doctest::Approx(0.01));
  CHECK(score.shapes == 10);
}

TEST_CASE("noise earns no branch") {
  std::mt19937 random(7);
  const auto noisy = [&] { return 1 + static_cast<double>(random() % 100) / 10000; };
  const auto data = measured(two_tiles, [&](const Sizes&) { return std::vector{noisy(), noisy()}; }, 100);
  CHECK(native_tree(trained(data)).nodes.size() == 1);
  CHECK(native_tree(trained(data, {.noise = 0})).nodes.size() > 1);
}

TEST_CASE("small trees generalise from a noisy model of packing and padding") {
  std::vector<mlgo::Answer> variants;
  for (const Family family : {Family::native, Family::reshaped_only_rhs, Family::reshaped}) {
    for (const std::uint32_t m0 : {1U, 4U, 8U}) variants.push_back(variant(family, m0));
  }
  std::mt19937 random(3);
  const Costs costs = [&](const Sizes& sizes) {
    std::vector<double> all;
    for (const mlgo::Answer& one : variants) {
      const double padding = std::ceil(1.0 * sizes.m / one.m0) * one.m0 / sizes.m;
      const double reading = one.family == Family::native ? 1.5 : one.family == Family::reshaped ? 0.8 : 1;
      const double packing = (one.family != Family::native ? 12.0 / sizes.m : 0) +
                             (one.family == Family::reshaped ? 20.0 / sizes.n : 0);
      all.push_back((padding * (1 + 2.0 / one.m0) * reading + packing) *
                    (1 + static_cast<double>(random() % 30) / 1000));
    }
    return all;
  };
  const auto data = measured(variants, costs, 250);
  const auto unseen = measured(variants, costs, 250, 2);
  const mlgo::Table table = trained(data);
  CHECK(regret(table, unseen).shapes == 250);
  CHECK(regret(table, unseen).mean < 0.03);
  CHECK(regret(trained(data, {.max_leaves = 1}), unseen).mean > 0.2);

  CHECK(table.trees().size() == 4);
  CHECK(table == trained(data));
  CHECK(mlgo::parse(to_string(table), mlgo::Mode::strict) == table);
  const mlgo::Table small = trained(data, {.max_leaves = 3, .noise = 0});
  for (const mlgo::Tree& tree : small.trees()) CHECK(tree.nodes.size() <= 5);
}

TEST_CASE("a family is judged by what runs when an operand is packed ahead") {
  const std::vector variants{variant(Family::native, 4), variant(Family::reshaped_only_rhs, 4),
                             variant(Family::reshaped, 4)};
  const mlgo::Measurements data{"toy",
                                mlgo::DataType::f32,
                                variants,
                                {{{8, 8, 8}, {1, 1.5, 1.2}},
                                 {{8, 8, 8}, {mlgo::cannot_run, 1, 2}, mlgo::PackedAhead::b},
                                 {{8, 8, 8}, {1, mlgo::cannot_run, 2}, mlgo::PackedAhead::a}}};
  const mlgo::Table table = trained(data);
  CHECK(table.query(mlgo::TreeType::gemm_type, "toy", mlgo::DataType::f32, {8, 8, 8})->family ==
        Family::native);
  CHECK(regret(table, data).shapes == 3);
  CHECK(regret(table, data).worst == 0);
}

TEST_CASE("a variant is kept from where it cannot run, and a shape with no pick is counted") {
  auto data = measured(
      two_tiles, [](const Sizes& sizes) { return std::vector{sizes.n > 500 ? mlgo::cannot_run : 1, 1.5}; },
      60);
  const mlgo::Table table = trained(data);
  CHECK(regret(table, data).unanswered == 0);
  CHECK(regret(table, data).worst == 0);
  data.samples.push_back({{1, 1, 1}, {mlgo::cannot_run, 1}});
  CHECK(regret(table, data).unanswered == 1);
  CHECK(regret(mlgo::Table(), data).unanswered == 61);
}

TEST_CASE("thresholds part neighbouring and extreme sizes") {
  const std::vector<std::pair<Sizes, Sizes>> pairs{{{16777215, 1, 1}, {16777216, 1, 1}},
                                                   {{0, 0, 0, 0}, {1, 1, 1}},
                                                   {{1, 4294967295, 1}, {1, 4294966784, 1}}};
  for (const auto& [one, other] : pairs) {
    const mlgo::Measurements data{"toy", mlgo::DataType::f32, two_tiles, {{one, {1, 2}}, {other, {2, 1}}}};
    CHECK(regret(trained(data), data).worst == 0);
  }
}

TEST_CASE("one table holds several devices and data types") {
  std::vector all(3, mlgo::Measurements{"toy", mlgo::DataType::f32, two_tiles, {{{1, 1, 1}, {1, 2}}}, 6});
  all[1].data_type = mlgo::DataType::qasymm8;
  all[2].device = "other toy";
  all[2].samples[0].costs = {2, 1};
  const mlgo::Table table = train(mlgo::IpType::cpu, all);
  CHECK(table.header().ip_type == mlgo::IpType::cpu);
  CHECK(table.trees().size() == 6);
  CHECK(native_tree(table).cores == 6);
  CHECK(table.query(mlgo::TreeType::config_native, "toy", mlgo::DataType::qasymm8, {})->m0 == 1);
  CHECK(table.query(mlgo::TreeType::config_native, "other toy", mlgo::DataType::f32, {})->m0 == 8);
  all[2].device = "toy";
  CHECK(error_of([&] { train(mlgo::IpType::cpu, all); }) == "there are two sets of measurements for toy f32");
}

TEST_CASE("measurements that make no sense are refused") {
  const auto refusal = [](std::vector<double> costs, const std::string& device = "toy",
                          const mlgo::TrainOptions& options = {}) {
    return error_of(
        [&] { trained({device, mlgo::DataType::f32, two_tiles, {{{1, 1, 1}, costs}}}, options); });
  };
  CHECK(refusal({1}) == "sample 0 has 1 costs for 2 variants");
  CHECK(refusal({1, 0}) == has("not above zero"));
  CHECK(refusal({1, std::nan("")}) == has("not above zero"));
  CHECK(refusal({mlgo::cannot_run, mlgo::cannot_run}) == "no variant ran on any shape for toy f32");
  for (const char* device : {"", "5th gen", "a,b", "toy "})
    CHECK(refusal({1, 2}, device) == has("cannot spell"));
  CHECK(refusal({1, 2}, "toy", {.max_leaves = 0}) == has("at least one leaf"));
  CHECK(refusal({1, 2}, "toy", {.noise = -1}) == has("noise"));
  CHECK(error_of([] { trained({"toy", mlgo::DataType::f32, {{.family = Family::reshaped}}}); }) ==
        has("its type must be gemm-config-reshaped"));
}
