#include <graft/ops/activation.hpp>
#include <graft/ops/logic.hpp>
#include <graft/ops/math.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/reduction.hpp>
#include <graft/pattern.hpp>

#include "support/errors.hpp"
#include "support/graphs.hpp"

using namespace graft;
using namespace graft::pattern;
using namespace graft::test;

namespace {
constexpr auto x = any<"x">;
constexpr auto y = any<"y">;
}  // namespace

TEST_CASE("captures are typed by what they bind") {
  Sketch g;
  const Node leaky = g.call(op::LeakyRelu{0.25F}, g.x);
  const auto found = match(bind<"leaky">(call<op::LeakyRelu>(x)) * constant<"c">, g.call<op::Mul>(3, leaky));
  REQUIRE(found);
  CHECK(found->get<"leaky">()->alpha == 0.25F);
  CHECK(found->get<"c">()->at(0) == 3);
  CHECK(get<"x">(*found) == g.x);
  static_assert(std::is_same_v<decltype(found->root()), Call<op::Mul>>);
}

TEST_CASE("a repeated capture must be one value") {
  Sketch g;
  const Node other = g.call<op::Relu>(g.x);
  CHECK(match(x - x, g.call<op::Sub>(g.x, g.x)));
  CHECK_FALSE(match(x - x, g.call<op::Sub>(g.x, other)));
}

TEST_CASE("a choice deep in one operand is taken back when a later operand fails") {
  Sketch g;
  const Node beta = g.parameter("beta", f32({}));
  for (const Node inner : {g.call<op::Mul>(beta, g.x), g.call<op::Mul>(g.x, beta)}) {
    const auto found = match(call<op::Sigmoid>(x * y) * x, g.call<op::Mul>(g.x, g.call<op::Sigmoid>(inner)));
    REQUIRE(found);
    CHECK(found->get<"y">() == beta);
  }
}

TEST_CASE("operands change places only where the node's own type is commutative") {
  Sketch g;
  constexpr auto plus_or_minus_one = call<op::Add, op::Sub>(x, 1);
  CHECK(match(plus_or_minus_one, g.call<op::Add>(1, g.x)));
  CHECK(match(plus_or_minus_one, g.call<op::Sub>(g.x, 1)));
  CHECK_FALSE(match(plus_or_minus_one, g.call<op::Sub>(1, g.x)));
  CHECK_FALSE(match(call<op::Max>(x, y), g.call<op::Max>(g.x, g.x, g.x)));
}

TEST_CASE("a number matches exactly where it can be written exactly, and otherwise to within rounding") {
  Sketch g;
  CHECK_FALSE(match(x * 1, g.call<op::Mul>(g.x, 1.000001)));
  CHECK(match(x * (1.0 / 6), g.call<op::Mul>(g.x, 0.166667)));
  CHECK_FALSE(match(x * (1.0 / 6), g.call<op::Mul>(g.x, 0.1667)));
  CHECK(match(x * number(1.0 / 6, 1e-3), g.call<op::Mul>(g.x, 0.1667)));
  CHECK_FALSE(match(x * 0, g.call<op::Mul>(g.x, NAN)));
  const Node half = g.parameter("half", {ElementType::f16, {4}});
  CHECK(match(x * (1.0 / 6), g.call<op::Mul>(half, 1.0 / 6)));
  const Node whole = g.parameter("whole", {ElementType::i32, {4}});
  CHECK_FALSE(match(x * 0.5, g.call<op::Mul>(whole, 0)));
}

TEST_CASE("a number matches a uniform tensor only if that provably does not widen the result") {
  Sketch g(f32({Dim::symbol("n"), 4}));
  const auto times_ones = [&](Node value, const Extents& extents) {
    return g.call<op::Mul>(value, Tensor::filled(ElementType::f32, extents, 1));
  };
  CHECK(match(x * 1, times_ones(g.x, {1, 4})));
  CHECK_FALSE(match(x * 1, times_ones(g.x, {3, 4})));
  CHECK_FALSE(match(x * 1, times_ones(g.x, {1, 1, 1})));
  CHECK_FALSE(match(x * 1, times_ones(g.parameter("unranked", f32(Shape::unranked())), {1})));
  CHECK_FALSE(match(x * 1, g.call<op::Mul>(g.x, Tensor::list<float>({1, 1, 2, 1}))));
}

TEST_CASE("omitted operands") {
  Sketch g;
  const Node upper_only = g.call<op::Clip>(g.x, Node(), 6);
  CHECK(match(call<op::Clip>(x, absent, 6), upper_only));
  CHECK_FALSE(match(call<op::Clip>(x, y, 6), upper_only));
  CHECK_FALSE(match(call<op::Clip>(x), upper_only));
  CHECK(match(call<op::Clip>(x), g.call<op::Clip>(g.x, Node(), Node())));
  CHECK_FALSE(match(call<op::Clip>(x, or_absent(y), 6), upper_only).value().get<"y">());
}

TEST_CASE("either and optional leave the captures of the other alternative empty") {
  Sketch g;
  constexpr auto pattern = call<op::Neg>(either(bind<"relu">(call<op::Relu>(y)) + 1, x + 2));
  const auto found = match(pattern, g.call<op::Neg>(g.call<op::Add>(g.call<op::Relu>(g.x), 2)));
  REQUIRE(found);
  CHECK_FALSE(found->get<"relu">());
  CHECK_FALSE(found->get<"y">());

  constexpr auto maybe_abs = call<op::Neg>(optional<op::Abs>(x));
  CHECK(match(maybe_abs, g.call<op::Neg>(g.call<op::Abs>(g.x))).value().get<"x">() == g.x);
  CHECK(match(maybe_abs, g.call<op::Neg>(g.x)).value().get<"x">() == g.x);
}

TEST_CASE("variadic operands") {
  Sketch g;
  const Node relu = g.call<op::Relu>(g.x);
  const Node three = g.call<op::Concat>(g.x, relu, g.x);
  CHECK(match(call<op::Concat>(x, rest<"others">), three).value().get<"others">().to_vector() ==
        std::vector<Node>{relu, g.x});
  constexpr auto same_tails = call<op::Concat>(any<>, rest<"tail">) - call<op::Concat>(any<>, rest<"tail">);
  CHECK(match(same_tails, g.call<op::Sub>(three, g.call<op::Concat>(relu, relu, g.x))));
  CHECK_FALSE(match(same_tails, g.call<op::Sub>(three, g.call<op::Concat>(g.x, g.x, relu))));
}

TEST_CASE("tuple elements, two of which with one index are one value") {
  Sketch g;
  const Node parts = g.call(op::Split{.num_outputs = 2}, g.x);
  CHECK(match(element(call<op::Split>(x), 1), g.element(parts, 1)));
  CHECK_FALSE(match(element(call<op::Split>(x), 1), g.element(parts, 0)));
  CHECK(match(x - x, g.call<op::Sub>(g.element(parts, 0), g.element(parts, 0))));
  CHECK_FALSE(match(x - x, g.call<op::Sub>(g.element(parts, 0), g.element(parts, 1))));
}

TEST_CASE("predicates need proof, and steer the search") {
  Sketch g(f32({Dim::symbol("n"), 4}));
  CHECK(match(x(is_float && has_rank(2) && has_dim(-1, 4) && has_static_rank && !has_static_shape), g.x));
  CHECK_FALSE(match(x(is_integer || has_static_dim(0) || has_type(ElementType::f16)), g.x));
  CHECK_FALSE(match(x(is_float), g.parameter("unknown", {})));

  const Node row = g.parameter("row", f32({4}));
  CHECK(match(x(has_rank(1)) + y, g.call<op::Add>(g.x, row)).value().get<"x">() == row);
  CHECK(match(x(used_once), row));
  g.call<op::Mul>(row, row);
  CHECK(match(x(has_uses(3)), row));

  const Node mean = g.call(op::ReduceMean{.keepdims = false}, g.x, Tensor::list<std::int64_t>({-1}));
  CHECK(match(call<op::ReduceMean>(x, integers(-1)).where(has_attribute(&op::ReduceMean::keepdims, false)),
              mean));
  CHECK_FALSE(match(call<op::ReduceMean>(x, integers(0)), mean));
  CHECK_FALSE(match(
      call<op::ReduceMean>(rest<>).where([](Call<op::ReduceMean> call) { return call->keepdims; }), mean));
  const auto wider = [](Node node, const auto& so_far) {
    return node.shape().rank() > get<"x">(so_far).shape().rank();
  };
  CHECK(match(x + y(wider), g.call<op::Add>(g.x, row)).value().get<"y">() == g.x);
}

TEST_CASE("a chain matches all 120 orders and groupings of four terms, and operators only their own") {
  Sketch g;
  const auto mul = [&](Node a, Node b) -> Node { return g.call<op::Mul>(a, b); };
  const std::array<Node, 4> terms{g.call<op::Relu>(g.x), g.call<op::Neg>(g.x), g.scalar(ElementType::f32, 2),
                                  mul(g.x, g.x)};
  std::array order{0, 1, 2, 3};
  int chains = 0;
  int literal = 0;
  do {
    const auto [a, b, c, d] = std::array{terms[order[0]], terms[order[1]], terms[order[2]], terms[order[3]]};
    for (const Node root : {mul(mul(mul(a, b), c), d), mul(mul(a, mul(b, c)), d), mul(mul(a, b), mul(c, d)),
                            mul(a, mul(mul(b, c), d)), mul(a, mul(b, mul(c, d)))}) {
      const auto found = match(product(y, call<op::Relu>(x), call<op::Neg>(x), 2), root);
      chains += found && found->get<"y">() == terms[3];
      literal += match(y * call<op::Relu>(x) * call<op::Neg>(x) * 2, root).has_value();
    }
  } while (std::next_permutation(order.begin(), order.end()));
  CHECK(chains == 120);
  CHECK(literal == 8);
  CHECK_FALSE(match(sum(x, y, 2), g.call<op::Add>(g.x, 2)));
}

TEST_CASE("a replacement is built from the same words") {
  Sketch g({ElementType::f16, {2, 4}});
  const auto found =
      match(call<op::Concat>(x, rest<"others">), g.call<op::Concat>(g.x, g.x, g.call<op::Neg>(g.x))).value();
  const auto built = [&](const auto& replacement) { return debug_string(build(replacement, found, g), 9); };
  CHECK(built(sum(1, x, x) / 2) == "Div(Add(Add(1, x), x), 2)");
  CHECK(built(call<op::Max>(rest<"others">)) == "Max(x, Neg(x))");
  CHECK(built(call<op::Clip>(x, absent, 6)) == "Clip(x, _, 6)");
  CHECK(built(call<op::Where>(call<op::Less>(x, 0), 1, 2)) == "Where(Less(x, 0), 1, 2)");
  const auto drop_axis = [](const auto&) { return op::ReduceSum{.keepdims = false}; };
  CHECK(to_string(build(call<op::ReduceSum>(x, integers(1)).with(drop_axis), found, g).type()) == "f16[2]");
}

TEST_CASE("a near miss says which part failed, where, and why") {
  Sketch g;
  constexpr auto hard_swish = x * call<op::Clip>(x + 3, 0, 6) * (1.0 / 6);
  CHECK(to_string(hard_swish) == "(x * Clip(x + 3, 0, 6)) * 1/6");
  const auto spelled = [&](Node gate_input, double factor) {
    return g.call<op::Mul>(factor, g.call<op::Mul>(g.call<op::Clip>(gate_input, 0, 6), g.x));
  };
  const auto reason = [](const auto& pattern, Node root) {
    return near_miss(pattern, root).value().at(0).reason;
  };
  const Node shifted = g.call<op::Add>(g.x, 3);
  CHECK(near_miss(hard_swish, spelled(shifted, 1.0 / 6)).value().empty());
  CHECK(reason(hard_swish, spelled(shifted, 0.17)) == "constant is 0.17, wanted 1/6");
  CHECK(reason(hard_swish, spelled(g.call<op::Sub>(g.x, 3), 1.0 / 6)) == "found Sub, wanted x + 3");
  CHECK(reason(hard_swish, spelled(g.call<op::Add>(g.call<op::Neg>(g.x), 3), 1.0 / 6)) ==
        has("x is another value elsewhere"));
  CHECK(near_miss(hard_swish, spelled(g.call<op::Add>(g.x, 4), 0.17)).value().size() == 2);
  CHECK_FALSE(near_miss(hard_swish, g.call<op::Mul>(g.x, 1.0 / 6)));

  CHECK(reason(x(is_integer || has_rank(3)) + 3, shifted) == has("wanted an integer type or rank 3"));
  CHECK(reason(call<op::LeakyRelu>(x).where(has_attribute(&op::LeakyRelu::alpha, 0.5F)),
               g.call<op::LeakyRelu>(g.x)) == "it is f32[2,4] {alpha=0.01} with 0 uses, wanted alpha = 0.5");
}
