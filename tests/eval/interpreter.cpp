#include <graft/eval/interpreter.hpp>

#include "computed.hpp"
#include "support/graphs.hpp"

using namespace graft;
using namespace graft::test;

namespace vendor {

struct Reverse {
  static constexpr Arity arity{1};
  Type infer(Operands x) const { return x[0].type().without_values(); }
};

Tensor evaluate(const Reverse& /*op*/, Inputs x) {
  const auto elements = x[0].span<float>();
  return Tensor::of<float>(x[0].extents(), {elements.rbegin(), elements.rend()});
}

struct Unevaluated {
  static constexpr Arity arity{1};
  Type infer(Operands x) const { return x[0].type(); }
};

}  // namespace vendor

namespace {

const Dim length = Dim::symbol("length");
const Type flag(ElementType::boolean, {});

std::string outputs_of(const Model& model, const std::vector<Tensor>& inputs) {
  try {
    std::vector<std::string> texts;
    for (const Tensor& tensor : interpret(model, inputs, standard_evaluators()))
      texts.push_back(text(tensor));
    return detail::join(texts, " ");
  } catch (const Error& error) {
    return error.what();
  }
}

Node labelled(Node node, std::string_view label) {
  node.set_label(label);
  return node;
}

}  // namespace

TEST_CASE("outputs may be inputs, constants, members of tuples, and the same twice") {
  Sketch g(f32({2}));
  const Node second = g.element(g.call(op::Split{.num_outputs = 2}, g.x), 1);
  g.outputs({g.x, g.constant(ints({7})), second, g.element(g.call<op::MakeTuple>(g.x, second), 1)});
  CHECK(outputs_of(g, {floats({1, 2})}) == "f32[2]{1,2} i64[1]{7} f32[1]{2} f32[1]{2}");
}

TEST_CASE("inputs are checked, and a default serves for one that is left out") {
  Sketch g(f32({length}));
  g.end(g.call<op::Add>(g.x, g.parameter("k", f32({length}), floats({10}))));
  CHECK(outputs_of(g, {floats({1})}) == "f32[1]{11}");
  CHECK(outputs_of(g, {floats({1}), Tensor()}) == "f32[1]{11}");
  CHECK(outputs_of(g, {floats({1, 2}), floats({3, 4})}) == "f32[2]{4,6}");
  CHECK(outputs_of(g, {}) == "input 'x': no value was given");
  CHECK(outputs_of(g, {ints({1})}) == "input 'x': expected f32[length], but got i64[1]");
  CHECK(outputs_of(g, {sample({1, 1})}) == "input 'x': expected f32[length], but got f32[1,1]");
  CHECK(outputs_of(g, {floats({1, 2})}) == "f32[2]{11,12}");  // axes of one name may differ
  CHECK(outputs_of(g, std::vector(3, floats({1}))) == "3 inputs were given, but the model takes 2");
}

TEST_CASE("a missing evaluator is refused before anything runs, and an error names its node") {
  Sketch g(f32({1}));
  const Node broken = labelled(g.call<op::Gather>(g.x, ints({5})), "pick");
  const Node unknown = labelled(g.call(op::Opaque{"com.vendor", "Magic", f32({1}), ""}, broken), "trick");
  SUBCASE("used") {
    g.outputs({unknown, g.call<op::Neg>(g.x), broken});
    CHECK(outputs_of(g, {floats({1})}) ==
          "com.vendor.Magic 'trick': there is no evaluator for operator 'com.vendor.Magic'");
    const auto outcomes = Interpreter(g, standard_evaluators()).attempt(std::array{floats({1})});
    CHECK(outcomes[0].failure == outcomes[2].failure);
    CHECK(text(outcomes[1].tensor) == "f32[1]{-1}");
  }
  SUBCASE("unused") {
    CHECK(outputs_of(g.end(broken), {floats({1})}) ==
          "Gather 'pick': index 5 is out of range for an axis of size 1");
  }
}

TEST_CASE("If runs one branch, which sees outer values") {
  Sketch g(f32({1}));
  const Node condition = g.parameter("condition", flag);
  const Node doubled = g.call<op::Add>(g.x, g.x);
  const Body negate = g.body([&](Builder& b) { b.outputs({b.call<op::Neg>(doubled)}); });
  const Body fail =
      g.body([&](Builder& b) { b.outputs({labelled(b.call<op::Gather>(g.x, ints({5})), "pick")}); });
  const Node again = g.element(g.call<op::If>(condition, negate, negate), 0);
  g.outputs({g.element(labelled(g.call<op::If>(condition, negate, fail), "choice"), 0), again});
  CHECK(outputs_of(g, {floats({3}), Tensor::scalar(true)}) == "f32[1]{-6} f32[1]{-6}");
  CHECK(outputs_of(g, {floats({3}), Tensor::scalar(false)}) == has("If 'choice': Gather 'pick': index 5"));
}

TEST_CASE("Loop carries and scans, until its count or its condition ends it") {
  Sketch g(f32({1}));
  const Node trips = g.parameter("trips", {ElementType::i64, {}});
  const Node step = g.call<op::Abs>(g.x);
  const Body body = g.body([&](Builder& b) {
    const Node iteration = b.parameter("iteration", {ElementType::i64, {}});
    b.parameter("condition", flag);
    const Node sum = b.call<op::Add>(b.parameter("sum", f32({1})), step);
    b.outputs({b.call<op::Less>(sum, 10), sum, iteration});
  });
  const Node loop = g.call<op::Loop>(body, trips, Node(), floats({0}));
  g.outputs({g.element(loop, 0), g.element(loop, 1)});
  const auto count = [](std::int64_t value) { return Tensor::scalar(value); };
  CHECK(outputs_of(g, {floats({-4}), count(2)}) == "f32[1]{8} i64[2]{0,1}");
  CHECK(outputs_of(g, {floats({-4}), count(9)}) == "f32[1]{12} i64[3]{0,1,2}");
  CHECK(outputs_of(g, {floats({-4}), count(0)}) == "f32[1]{0} i64[0]{}");
  const auto endless =
      Interpreter(g, standard_evaluators()).attempt(std::array{floats({0}), count(INT64_MAX)}, 5);
  CHECK(endless[0].failure == has("not ended after 5 iterations"));
}

TEST_CASE("a deep chain runs on substituted kernels, and frees each value after its last use") {
  Sketch g(f32({1}));
  Node last = g.x;
  for (int i = 0; i < 50'000; ++i) last = g.call<op::Relu>(last);
  const auto token = std::make_shared<const float>(1);
  long most_alive = 0;
  const Interpreter interpreter(g.end(last), [&](Node /*call*/) -> Kernel {
    return [&](std::span<const Tensor> /*operands*/) {
      most_alive = std::max(most_alive, token.use_count() - 1);
      return std::vector{
          Tensor::share(ElementType::f32, {1}, std::as_bytes(std::span(token.get(), 1)), token)};
    };
  });
  CHECK(text(interpreter.run(std::array{floats({5})})[0]) == "f32[1]{1}");
  CHECK(most_alive == 2);  // one value, in its slot and as an operand
}

TEST_CASE("a user's evaluator is found beside its node type, and gets aligned operands") {
  const Evaluators& own = Evaluators::of<TypeList<vendor::Reverse, vendor::Unevaluated>>();
  Sketch g(f32({2}));
  CHECK_FALSE(own.has(g.call<vendor::Unevaluated>(g.x)));
  CHECK_FALSE(own.has(g.call<op::Relu>(g.x)));
  alignas(float) std::array<std::byte, 9> file{};
  std::memcpy(&file[1], std::array{1.0F, 2.0F}.data(), 8);
  const std::array inputs{Tensor::share(ElementType::f32, {2}, std::span(file).subspan(1), nullptr)};
  CHECK(text(interpret(g.end(g.call<vendor::Reverse>(g.x)), inputs, own)[0]) == "f32[2]{2,1}");
}
