#include "inferred.hpp"

using namespace graft;
using namespace graft::test;

static_assert(short_name<op::ReduceL2> == "ReduceL2" && short_name<op::FlatLogSoftmax> == "FlatLogSoftmax");
static_assert(has(traits_of<op::Xor>, Traits::elementwise | Traits::commutative | Traits::associative));
static_assert(!has(traits_of<op::CastLike>, Traits::elementwise) &&
              has(traits_of<op::Dropout>, Traits::unrepeatable));

TEST_CASE("operands of which nothing is known are never refused") {
  for_each_type<Without<op::All, op::If, op::Loop, op::Scan, op::ov::TensorIterator, op::MaxPool,
                        op::MaxPoolWithIndices, op::AveragePool, op::LpPool>>([]<class Op> {
    const std::string type =
        inferred(Op{}, std::vector<Given>(std::clamp<std::size_t>(5, Op::arity.min, Op::arity.max), Type()));
    INFO(short_name<Op>, ": ", type);
    CHECK((type == "?" || type.ends_with(']') || type.ends_with(')')));
  });
}

TEST_CASE("a result of its operand's type shares that type") {
  const Model model;
  Builder b(model.graph());
  const Node x = b.parameter("x", reals({n, 4}));
  CHECK(&b.call<op::Softmax>(b.call<op::Max>(b.call<op::Relu>(x), 1)).shape() == &x.shape());
}

TEST_CASE("an exporter's Expand keeps batch and sequence symbolic") {
  const Model model;
  Builder b(model.graph());
  const Node shape = b.call<op::Shape>(b.parameter("ids", longs({n, s})));
  const Node batch = b.call<op::Unsqueeze>(b.call<op::Gather>(shape, 0), ints({0}));
  const Node target = b.call<op::Concat>(batch, ints({-1}), b.call<op::Slice>(shape, ints({1}), ints({2})));
  const Node ones = b.call(op::ConstantOfShape{ints({1})}, b.call<op::Shape>(target));
  const Node chosen = b.call<op::Where>(b.call<op::Equal>(target, b.call<op::Mul>(ones, -1)), ones, target);
  CHECK(described(b.call<op::Expand>(b.parameter("x", reals({1, 8, 1})), chosen).type()) == "f32[n,8,s]");
}

namespace {

Body giving(Builder& b, const std::vector<Output>& outputs) {
  return b.body([&](Builder& inner) { inner.outputs(outputs); });
}

}  // namespace

TEST_CASE("If keeps what both branches agree on, or the branch that is taken") {
  const Model model;
  Builder b(model.graph());
  const Node first = b.parameter("first", reals({n, 2}));
  const Body then_body = giving(b, {first, first});
  const Body else_body = giving(b, {b.parameter("wider", reals({n, 3})), b.parameter("flat", reals({n}))});
  const Node condition = b.parameter("condition", bools({}));
  CHECK(described(b.call<op::If>(condition, then_body, else_body).type()) == "(f32[n,?], f32[...])");
  CHECK(described(b.call<op::If>(Tensor::scalar(false), then_body, else_body).type()) ==
        "(f32[n,3], f32[n])");
  CHECK(error_of([&] { b.call<op::If>(condition, then_body, giving(b, {first})); }) ==
        has("2 and 1 outputs"));
  CHECK(error_of([&] { b.call<op::If>(condition, then_body, first); }) == has("is not a body"));
}

TEST_CASE("Loop forgets the sizes that change, and stacks what is scanned") {
  const Model model;
  Builder b(model.graph());
  const Node row = b.parameter("row", reals({1, 4}));
  const Body body = b.body([&](Builder& inner) {
    inner.parameter("iteration", longs({}));
    const Node condition = inner.parameter("condition", bools({}));
    inner.outputs(
        {condition, inner.call<op::Concat>(inner.parameter("rows", reals({unknown, 4})), row), row});
  });
  CHECK(described(b.call<op::Loop>(body, Node(), Node(), row).type()) == "(f32[?,4], f32[?,1,4])");
  CHECK(error_of([&] { b.call<op::Loop>(body); }) == "the body must have 2 parameters, but has 3");
}
