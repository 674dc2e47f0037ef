// The self-check, at its defaults, against rules that forget one attribute.

#include <graft/eval.hpp>
#include <graft/pattern/quantized.hpp>
#include <graft/rewrite.hpp>
#include <graft/testing.hpp>

#include "support/errors.hpp"
#include "support/graphs.hpp"

using namespace graft;
using namespace graft::pattern;
using testing::Verdict;

namespace {

/// Op(x * 2, w) is Op(x, w) * 2, and likewise for a pool. It leaves out the attribute that is `forgotten`.
template <class Op>
struct HoistFactor {
  static constexpr auto doubled = any<"x">(is_float) * 2;
  static constexpr auto pattern = [] {
    if constexpr (Op::arity.min == 1) {
      return call<Op>(doubled);
    } else {
      return call<Op>(doubled, rest<>);
    }
  }();

  std::string_view forgotten = {};

  bool rewrite(Call<Op> old, Node x, Rewriter& rewriter) const {
    Op op = *old;
    for (const auto& [name, value] : attributes_of(Op())) {
      if (name == forgotten) REQUIRE(set_attribute(op, name, value));
    }
    std::vector<Node> operands = old.inputs().to_vector();
    operands[0] = x;
    if (old.input(2)) operands[2] = rewriter.call<op::Mul>(operands[2], 0.5);
    return rewriter.replace(rewriter.call<op::Mul>(rewriter.call(op, operands), 2));
  }
};

struct DropsTheWindow {
  static constexpr auto pattern = call<op::Conv>(call<op::Neg>(any<"x">), any<"w">);
  static constexpr auto replacement = call<op::Neg>(call<op::Conv>(any<"x">, any<"w">));
};

struct KeepsTheWindow : DropsTheWindow {
  static constexpr auto replacement = call<op::Neg>(like(any<"x">, any<"w">));
};

struct SwapsQuantized {
  static constexpr auto pattern = quantized<op::Sub>(any<"a">, any<"b">);
  static constexpr auto replacement = like(any<"b">, any<"a">);
};

struct RebuildsQuantized {
  static constexpr auto pattern = quantized<op::MatMul>(any<"a">, any<"b">);
  static constexpr auto replacement = like(any<"a">, any<"b">);
};

struct FiresThreeTimes {
  static constexpr auto pattern = call<op::Identity>(any<"x">);

  int left = 3;

  bool rewrite(Node x, Rewriter& rewriter) { return left-- > 0 && rewriter.replace(x); }
};

}  // namespace

TEST_CASE_TEMPLATE("a self-check catches each attribute that a rule forgets", Op, op::Conv, op::ConvTranspose,
                   op::MaxPool, op::AveragePool, op::Gemm) {
  const auto right = testing::self_check<HoistFactor<Op>>(standard_evaluators(), {.samples = 100});
  CHECK_MESSAGE(right, right.message);
  for (const Attribute& attribute : attributes_of(Op())) {
    // The weights say a convolution's kernel too, and the order is only that of indices.
    if ((attribute.name == "kernel_shape" && Op::arity.min > 1) || attribute.name == "storage_order")
      continue;
    const auto mutant =
        testing::self_check(MatcherPass(HoistFactor<Op>{attribute.name}), standard_evaluators());
    CHECK_MESSAGE(mutant.verdict == Verdict::different, std::string(attribute.name), ": ", mutant.message);
  }
}

TEST_CASE_TEMPLATE("a self-check builds windows and quantised calls", R, KeepsTheWindow, RebuildsQuantized) {
  const auto check = testing::self_check<R>(standard_evaluators(), {.samples = 100});
  CHECK_MESSAGE(check.passed == 100, check.message);
}

TEST_CASE_TEMPLATE("a self-check catches their mistakes", R, DropsTheWindow, SwapsQuantized) {
  CHECK(testing::self_check<R>(standard_evaluators()).verdict == Verdict::different);
}

TEST_CASE("too few samples are no pass") {
  const auto check = testing::self_check<FiresThreeTimes>(standard_evaluators(), {.samples = 30});
  CHECK(check.verdict == Verdict::incomplete);
  CHECK(check.message == test::has("it rewrote only"));
}
