// Measuring, on variants that only move a pretend clock.

#include <doctest/doctest.h>

#include <graft/gemm/tuning/measure.hpp>
#include <graft/mlgo/train.hpp>

#include "support/errors.hpp"

using namespace graft;
using namespace graft::gemm::tuning;
using mlgo::Family;

namespace {

struct Pretence {
  /// Of a variant's next run. A negative time means that it does not apply.
  std::function<double(std::size_t variant, const Problem&)> seconds;
  double now = 0;
  std::vector<std::size_t> calls{};

  Candidates candidates(const std::vector<Family>& families) {
    Candidates result{"toy"};
    for (const Family family : families) {
      const auto m0 = static_cast<std::uint32_t>(result.variants.size() + 1);
      result.variants.push_back({config_tree_type(family), family, m0});
    }
    result.prepare = [this, count = families.size()](const Problem& problem) {
      std::vector<Run> runs(count);
      for (std::size_t i = 0; i < count; ++i) {
        if (seconds(i, problem) < 0) continue;
        runs[i] = [this, i, problem] {
          now += seconds(i, problem);
          calls.push_back(i);
        };
      }
      return runs;
    };
    return result;
  }

  MeasureOptions options(int rounds) {
    return {.rounds = rounds, .clock = [this] { return now; }};
  }
  auto calls_of(std::size_t variant) const { return std::count(calls.begin(), calls.end(), variant); }
};

const std::vector three_native(3, Family::native);

}  // namespace

TEST_CASE("variants take turns, so a slow spell spoils none of their best times") {
  Pretence toy;
  toy.seconds = [&](std::size_t variant, const Problem&) {
    return (1 + 0.125 * static_cast<double>(variant)) * (toy.calls.size() < 6 ? 4 : 1);
  };
  const auto result = measure(toy.candidates(three_native), {{2, 3, 4, 5}}, toy.options(3));
  CHECK(toy.calls == std::vector<std::size_t>{0, 1, 2, 2, 1, 0, 0, 1, 2});
  CHECK(result.samples.at(0).costs == std::vector{1.0, 1.125, 1.25});
  const mlgo::Sizes sizes = result.samples[0].sizes;
  CHECK(std::vector{sizes.m, sizes.n, sizes.k, sizes.batch} == std::vector<std::uint32_t>{2, 3, 4, 5});
}

TEST_CASE("a variant retires only when it is far behind its own family") {
  Pretence toy{[](std::size_t variant, const Problem&) { return variant == 0 ? 1 : 8; }};
  const auto result =
      measure(toy.candidates({Family::native, Family::native, Family::reshaped}), {{}}, toy.options(6));
  CHECK(toy.calls_of(0) == 6);
  CHECK(toy.calls_of(1) == 3);
  CHECK(toy.calls_of(2) == 6);
  CHECK(result.samples.at(0).costs == std::vector<double>{1, 8, 8});
}

TEST_CASE("a quick run is repeated within a timing, and one that does not apply is left out") {
  Pretence toy{[](std::size_t variant, const Problem&) { return variant == 1 ? -1 : 1e-6; }};
  const auto costs = measure(toy.candidates(three_native), {{}}, toy.options(2)).samples.at(0).costs;
  CHECK(toy.calls_of(0) > 1000);
  CHECK(costs[0] * 1e6 == doctest::Approx(1));
  CHECK(costs[1] == mlgo::cannot_run);
}

TEST_CASE("enqueued runs share one wait, which is timed") {
  Pretence toy{[](std::size_t, const Problem&) { return 0; }};
  Candidates queue = toy.candidates({Family::native});
  queue.wait = [&] {
    toy.now += 20e-6 + 10e-6 * static_cast<double>(toy.calls.size());
    toy.calls.clear();
  };
  CHECK(measure(queue, {{}}, toy.options(3)).samples.at(0).costs[0] * 1e6 ==
        doctest::Approx(11).epsilon(0.03));
}

TEST_CASE("a clock that stands still ends the measuring all the same") {
  Pretence toy{[](std::size_t, const Problem&) { return 0; }};
  Candidates one = toy.candidates({Family::native});
  one.prepare = [](const Problem&) { return std::vector<Run>{[] {}}; };
  CHECK(measure(one, {{}}, toy.options(1)).samples.at(0).costs[0] > 0);
}

TEST_CASE("what is measured trains a table, with progress on the way") {
  Pretence toy{
      [](std::size_t variant, const Problem& problem) { return (problem.m > 4) == (variant == 1) ? 1 : 2; }};
  Candidates candidates = toy.candidates({Family::native, Family::reshaped});
  candidates.can_pack_a = false;
  const std::vector<Problem> problems{
      {1, 8, 8}, {4, 8, 8, 1, PackedAhead::a}, {8, 8, 8, 1, PackedAhead::b}, {64, 8, 8}};
  std::vector<Problem> done;
  MeasureOptions options = toy.options(2);
  options.progress = [&](const Problem& problem) { done.push_back(problem); };
  const auto result = measure(candidates, problems, options);
  CHECK(done == problems);
  CHECK(result.samples.at(1).packed == PackedAhead::neither);
  CHECK(result.samples.at(2).packed == PackedAhead::b);
  const mlgo::Table table = train(mlgo::IpType::gpu, result);
  CHECK(table.query(mlgo::TreeType::gemm_type, "toy", mlgo::DataType::f32, {2, 8, 8})->family ==
        Family::native);
  CHECK(table.query(mlgo::TreeType::gemm_type, "toy", mlgo::DataType::f32, {32, 8, 8})->family ==
        Family::reshaped);
}

TEST_CASE("misuse is refused before anything runs") {
  Pretence toy{[](std::size_t, const Problem&) { return 1; }};
  Candidates candidates = toy.candidates(three_native);
  const auto refusal = [&](Problem problem, int rounds = 1) {
    return test::error_of([&] { measure(candidates, {{}, problem}, toy.options(rounds)); });
  };
  CHECK(refusal({4, 0, 4}) == test::has("shape 4x0x4 needs sizes from 1"));
  CHECK(refusal({2000000000, 2000000000, 1, 2000000000}) == test::has("memory"));
  CHECK(refusal({}, 0) == test::has("at least one round"));
  candidates.variants.pop_back();
  CHECK(refusal({}) == "'prepare' gave 3 runs for 2 variants");
  candidates.prepare = nullptr;
  CHECK(refusal({}) == test::has("no 'prepare'"));
  CHECK(toy.calls.empty());
}
