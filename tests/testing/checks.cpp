#include <graft/eval.hpp>
#include <graft/rewrite.hpp>
#include <graft/testing.hpp>

#include "support/errors.hpp"
#include "support/graphs.hpp"

using namespace graft;
using namespace graft::pattern;
using namespace graft::test;
using testing::Verdict;

namespace {

constexpr auto x = any<"x">;
constexpr auto y = any<"y">;

struct AddNegToSub {
  static constexpr auto pattern = x + call<op::Neg>(y);
  static constexpr auto replacement = x - y;
};

struct WrongWayRound {
  static constexpr auto pattern = x + call<op::Neg>(y);
  static constexpr auto replacement = y - x;
};

struct WrongOnlyPastFive {
  static constexpr auto pattern = x * call<op::Clip>(x + 3, 0, 8) / 6;
  static constexpr auto replacement = call<op::HardSwish>(x);
};

struct WrongForIntegers {
  static constexpr auto pattern = x / 2 * 2;
  static constexpr auto replacement = x;
};

struct RightForFloats {
  static constexpr auto pattern = x / 2;
  static constexpr auto replacement = x * 0.5;  // declines for integers, which cannot hold 0.5
};

struct WrongForPermutations {
  static constexpr auto pattern = call<op::Transpose>(call<op::Transpose>(x));
  static constexpr auto replacement = x;
};

struct ForgetsTheAxis {
  static constexpr auto pattern = call<op::Softmax>(call<op::Identity>(x));
  static constexpr auto replacement = call<op::Softmax>(x);
};

struct WrongForMatrices {
  static constexpr auto pattern = call<op::MatMul>(x, y);
  static constexpr auto replacement = call<op::MatMul>(y, x);
};

struct SlopeOfZero {
  static constexpr auto pattern = call<op::LeakyRelu>(x).where(has_attribute(&op::LeakyRelu::alpha, 0.0F));
  static constexpr auto replacement = call<op::Relu>(x);
};

struct NeverFires : AddNegToSub {
  static constexpr auto pattern = x(has_rank(7)) + call<op::Neg>(y);
};

}  // namespace

TEST_CASE_TEMPLATE("a self-check passes a right rule", R, AddNegToSub, RightForFloats, SlopeOfZero) {
  const auto check = testing::self_check<R>(standard_evaluators());
  CHECK_MESSAGE(check, check.message);
  CHECK(check.passed > 100);
}

TEST_CASE_TEMPLATE("a self-check catches wrong maths", R, WrongWayRound, WrongOnlyPastFive, WrongForIntegers,
                   WrongForMatrices, WrongForPermutations, ForgetsTheAxis) {
  const auto check = testing::self_check<R>(standard_evaluators());
  CHECK(check.verdict == Verdict::different);
  CHECK(check.message == has("before: graph("));
}

TEST_CASE("a self-check does not pass a rule that never fired") {
  const auto check = testing::self_check<NeverFires>(standard_evaluators());
  CHECK(check.verdict == Verdict::incomplete);
  CHECK(check.message == "NeverFires was not checked: it fired on none of the graphs built from its pattern");
}

TEST_CASE("a checked run names the first pass that changes a result, even if a later change would hide it") {
  Sketch g;
  const auto plus_negative = [&](Node a, Node b) { return g.call<op::Add>(a, g.call<op::Neg>(b)); };
  const Node first = plus_negative(g.call<op::Div>(g.x, 2), g.call<op::Sin>(g.x));
  g.end(g.call<op::Mul>(first, plus_negative(g.x, g.call<op::Cos>(g.x))));
  SUBCASE("right") {
    const auto run = testing::run_checked(Pipeline<RightForFloats, AddNegToSub>(), g, standard_evaluators());
    CHECK(run.verdict == Verdict::same);
    CHECK(run.changes == 3);
  }
  SUBCASE("wrong twice") {
    const auto run =
        testing::run_checked(Pipeline<RightForFloats, WrongWayRound>(), g, standard_evaluators());
    CHECK(run.verdict == Verdict::different);
    CHECK(run.pass == "WrongWayRound");
    CHECK(run.changes == 2);
    verify(g);
  }
}

TEST_CASE("a checked run sees what goes into an unknown operator") {
  Sketch g;
  g.end(g.call(op::Opaque{"", "Mystery", f32({2, 4}), ""}, g.call<op::Div>(g.x, 2)));
  CHECK(testing::run_checked(RightForFloats(), g, standard_evaluators()).verdict == Verdict::same);
}

TEST_CASE("a checked run says when it could not check") {
  Sketch g;
  g.end(g.call<op::Mul>(g.call<op::Div>(g.x, 2), NAN));
  const auto run = testing::run_checked(RightForFloats(), g, standard_evaluators());
  CHECK(run.verdict == Verdict::incomplete);
  CHECK(run.message == has("only NaN"));
}
