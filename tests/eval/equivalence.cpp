#include <graft/testing/equivalence.hpp>

#include "computed.hpp"
#include "support/graphs.hpp"

using namespace graft;
using namespace graft::test;
using testing::Verdict;

namespace {

const Dim batch = Dim::symbol("batch");
const Dim height = Dim::symbol("height");
const Dim width = Dim::symbol("width");

using Define = std::function<std::vector<Output>(Sketch&)>;

testing::Comparison compared(const Type& input, const Define& before, const Define& after,
                             const testing::CompareOptions& options = {}) {
  Sketch first(input);
  Sketch second(input);
  first.outputs(before(first));
  second.outputs(after(second));
  return testing::compare(first, second, standard_evaluators(), options);
}

std::vector<Output> as_y(Node value) { return {{value, "y"}}; }
std::vector<Output> unchanged(Sketch& g) { return as_y(g.x); }

Define times(double factor) {
  return [=](Sketch& g) { return as_y(g.call<op::Mul>(g.x, factor)); };
}

/// What `define` gives is the same as itself, and differs from its own negation.
void check_is_compared(const Type& input, const Define& define) {
  const Define negated = [&](Sketch& g) { return as_y(g.call<op::Neg>(define(g)[0].value)); };
  CHECK(compared(input, define, define).verdict == Verdict::same);
  CHECK(compared(input, define, negated).verdict == Verdict::different);
}

}  // namespace

TEST_CASE("relative_difference") {
  using testing::relative_difference;
  CHECK(relative_difference(floats({-8, 1}), floats({-8, 3})) == 0.25);
  CHECK(relative_difference(floats({NAN, INFINITY, 2}), floats({-NAN, INFINITY, 1})) == 0.5);
  CHECK(relative_difference(floats({0}), floats({0.5})) == 0.5);
  CHECK(std::isinf(relative_difference(floats({1, NAN}), floats({NAN, 1}))));
  CHECK(std::isinf(relative_difference(floats({INFINITY}), floats({-INFINITY}))));
  CHECK(std::isinf(relative_difference(floats({1}), ints({1}))));
  CHECK(std::isinf(relative_difference(floats({1}), Tensor::scalar(1.0F))));
  CHECK(std::isinf(relative_difference(ints({INT64_MAX}), ints({INT64_MAX - 1}))));
}

TEST_CASE("seeded inputs follow the seed, the defaults and the inputs given") {
  Sketch g(f32({batch, width}));
  g.parameter("mask", {ElementType::i64, {batch, Dim::symbol("width + 1")}});
  g.parameter("k", f32({1}), floats({7}));
  g.parameter("unnamed", f32({Dim(), 2}));
  const auto inputs = testing::seeded_inputs(g, {.size = 3});
  CHECK(inputs == testing::seeded_inputs(g, {.size = 3}));
  CHECK(inputs[0] != testing::seeded_inputs(g, {.seed = 1, .size = 3})[0]);
  CHECK(text(inputs[1]) == "i64[3,4]{1,0,1,0,1,0,0,0,1,0,0,1}");
  CHECK(text(testing::seeded_inputs(g)[3]) == "f32[1,2]{0.71265244,3.7844763}");
  CHECK(inputs[2] == floats({7}));

  const auto completed = testing::seeded_inputs(g, {.given = {sample({2, 5})}});
  CHECK(completed[0] == sample({2, 5}));
  CHECK(completed[1].describe() == "i64[2,6]");
  CHECK(completed[3].describe() == "f32[2,2]");
  CHECK(error_of([&] { testing::seeded_inputs(g, {.given = {ints({1})}}); }) == has("input 'x': expected"));
  g.parameter("vague", f32(Shape::unranked()));
  CHECK(error_of([&] { testing::seeded_inputs(g); }) == has("input 'vague'"));
}

TEST_CASE("compare holds models to the tolerance") {
  const Type input = f32({batch, 8});
  const auto close = compared(input, unchanged, times(1.00001));
  CHECK(close.verdict == Verdict::same);
  CHECK(close.message == "1 output agrees at 2 input sizes, with a largest difference of 1e-05");
  const auto far = compared(input, unchanged, times(1.002));
  CHECK(far.verdict == Verdict::different);
  CHECK(far.largest_difference == doctest::Approx(0.002));
  CHECK(far.message == "output 'y' differs by 0.002 of its largest value, and 0.0001 is allowed");
  CHECK(compared(input, unchanged, times(1.002), {.tolerance = 0.01}).verdict == Verdict::same);
  CHECK(compared({ElementType::f16, {8}}, unchanged, times(1.002)).verdict == Verdict::same);
  CHECK(compared({ElementType::f16, {8}}, unchanged, times(1.1)).verdict == Verdict::different);
}

TEST_CASE("compare finds frozen sizes, swapped symbols and changed interfaces") {
  for (const std::int64_t frozen : {1, 2, 3}) {
    const Define freeze = [&](Sketch& g) { return as_y(g.call<op::Reshape>(g.x, ints({frozen}))); };
    CHECK(compared(f32({batch}), unchanged, freeze).message == has("can no longer be computed"));
  }
  const auto size_of_axis = [](int axis) -> Define {
    return [=](Sketch& g) { return as_y(g.call<op::Gather>(g.call<op::Shape>(g.x), axis)); };
  };
  CHECK(compared(f32({height, width}), size_of_axis(0), size_of_axis(1)).verdict == Verdict::different);
  const Define twice = [](Sketch& g) { return std::vector<Output>{g.x, g.x}; };
  CHECK(compared(f32({2}), unchanged, twice).message == "the number of outputs changed from 1 to 2");
}

TEST_CASE("compare's values reach past 0 and 1") {
  const Define relu = [](Sketch& g) { return as_y(g.call<op::Relu>(g.x)); };
  const Define relu6 = [](Sketch& g) { return as_y(g.call<op::Clip>(g.x, 0, 6)); };
  CHECK(compared(f32({500}), relu, relu6).verdict == Verdict::different);
  CHECK(compared({ElementType::i64, {16}}, relu, unchanged).verdict == Verdict::different);
}

TEST_CASE("compare looks for sizes and values that the original takes") {
  check_is_compared(f32({batch, 1, height, width}), [](Sketch& g) {
    return as_y(g.call(op::MaxPool{.kernel_shape = {30, 30}, .strides = {30, 30}}, g.x));
  });
  check_is_compared(f32({batch, height}), [](Sketch& g) {
    return as_y(g.call<op::Add>(g.x, g.parameter("other", f32({Dim::symbol("rows"), width}))));
  });
  check_is_compared(f32({batch, 4}), [](Sketch& g) { return as_y(g.call<op::Reshape>(g.x, ints({4}))); });
  check_is_compared(f32({64}), [](Sketch& g) { return as_y(g.call<op::ReduceSum>(g.call<op::Sqrt>(g.x))); });
}

TEST_CASE("compare sees both sides of an operator without an evaluator") {
  const auto around = [](double in, double out, const char* encoded = "") -> Define {
    return [=](Sketch& g) {
      const Node hidden = g.call(op::Opaque{"", "Magic", f32({4}), encoded}, g.call<op::Mul>(g.x, in));
      return as_y(g.call<op::Mul>(hidden, out));
    };
  };
  const auto message_for = [&](const Define& other) {
    return compared(f32({4}), around(2, 2), other).message;
  };
  CHECK(compared(f32({4}), around(2, 2), around(2, 2)).verdict == Verdict::same);
  CHECK(message_for(around(2, 2)) == has("the results of 'Magic' were seeded"));
  CHECK(message_for(around(3, 2)) == has("operand 0 of Magic"));
  CHECK(message_for(around(2, 3)) == has("output 'y' differs by 0.5"));
  CHECK(message_for(around(2, 2, "other")) == has("has other attributes"));
}

TEST_CASE("compare never says same without having compared") {
  const auto beside = [](const char* unknown, double factor) -> Define {
    return [=](Sketch& g) {
      const Node hidden = g.call<op::Relu>(g.call(op::Opaque{"", unknown, f32({4}), ""}, g.x));
      return std::vector<Output>{{hidden, "hidden"}, times(factor)(g)[0]};
    };
  };
  const auto partial = compared(f32({4}), beside("Magic", 2), beside("Sorcery", 2));
  CHECK(partial.verdict == Verdict::incomplete);
  CHECK(partial.compared_any);
  CHECK(partial.message == has("not checked: output 'hidden' (Magic #1: there is no evaluator"));
  CHECK(partial.message == has("; 1 output agrees"));
  CHECK(compared(f32({4}), beside("Magic", 2), beside("Sorcery", 3)).verdict == Verdict::different);

  const Define failing = [](Sketch& g) { return as_y(g.call<op::Gather>(g.x, ints({9}))); };
  const Define empty = [](Sketch& g) {
    return as_y(g.call<op::Slice>(g.x, ints({999'999}), ints({INT64_MAX})));
  };
  const Define opaque = [](Sketch& g) { return as_y(g.call(op::Opaque{}, g.x)); };
  CHECK(compared(f32({4}), failing, failing).message == has("'y' (the original fails: Gather"));
  CHECK(compared(f32({4}), times(NAN), times(NAN)).message == has("'y' (the original gives only NaN)"));
  CHECK(compared(f32({batch}), empty, empty).message == has("'y' (the original gives no elements)"));
  CHECK(compared(f32({4}), unchanged, opaque).verdict == Verdict::incomplete);
  CHECK(!compared(f32({4}), unchanged, opaque).compared_any);
  CHECK(compared(Type(), unchanged, unchanged).verdict == Verdict::incomplete);
}
