#include "runtime/support.hpp"

using namespace graft;
using namespace graft::test;

namespace acme {

struct Ease {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float steps = 1;

  static void attributes(auto& self, auto& visit) { visit("steps", self.steps); }

  Type infer(Operands x) const { return x[0].type().without_values(); }
  double scalar(double x) const { return x * x * (3 - 2 * x); }
  Cost cost(Operands /*x*/, const Type& /*result*/) const { return {.other_steps = steps}; }
};

}  // namespace acme

TEST_CASE(
    "a node type with a scalar function is a stage of the layer before it, and folds if its cost allows") {
  Sketch g(f32({1, 2}));
  const Node product = g.call<op::MatMul>(g.x, Tensor::filled(ElementType::f32, {2, 1}, 1));
  g.outputs({g.call<acme::Ease>(product), g.call<acme::Ease>(Tensor::scalar(2.0F)),
             g.call(acme::Ease{1e12F}, Tensor::scalar(-1.0F))});
  const Session session(g, {}, Join<op::All, TypeList<acme::Ease>>());
  const std::vector<Tensor> results =
      session.run(std::vector{Tensor::filled(ElementType::f32, {1, 2}, 0.125)});
  CHECK(results.at(0).at(0) == 0.15625);
  CHECK(results.at(1).at(0) == -4);
  CHECK(results.at(2).at(0) == 5);
  const auto lowered = session.model().graph().outputs();
  CHECK(lowered[0].input(0).is<Parameter>());
  CHECK(lowered[1].is<Constant>());
  CHECK(!lowered[2].is<Constant>());
}

TEST_CASE("elementwise calls without a vector kernel, in each kind of element") {
  for (const ElementType type : {ElementType::f64, ElementType::i64, ElementType::i32, ElementType::u8}) {
    Sketch g({type, {open_size(), 300}});
    const Node column = g.parameter("column", {type, {open_size(), 1}}), three = g.scalar(type, 3);
    std::vector<Node> results{g.call<op::Clip>(g.x, g.scalar(type, 1), three),
                              g.call<op::Abs>(g.x),
                              g.call<op::Neg>(g.x),
                              g.call(op::Cast{ElementType::f32}, g.x),
                              g.call(op::Cast{ElementType::boolean}, g.x),
                              g.call<op::Max>(g.x, column, three)};
    for (const AnyOp& op : std::vector<AnyOp>{op::Div{}, op::Pow{}, op::Mod{}, op::Mod{true}})
      results.push_back(call_any(g, op, {g.x, three}));
    for (const AnyOp& op :
         std::vector<AnyOp>{op::Add{}, op::Sub{}, op::Mul{}, op::Min{}, op::SquaredDifference{}, op::Equal{},
                            op::LessOrEqual{}, op::GreaterOrEqual{}})
      results.push_back(call_any(g, op, {column, g.x}));
    const Node less = g.call<op::Less>(g.x, column), greater = g.call<op::Greater>(g.x, three);
    results.push_back(g.call<op::Where>(g.call<op::Xor>(g.call<op::Or>(less, greater), g.call<op::Not>(less)),
                                        g.x, column));
    check_all(g, results, "scalar");
  }
}

TEST_CASE("functions of reals without a vector kernel") {
  Sketch g(f32({open_size(), 300}));
  const Node wide = g.call<op::Mul>(g.x, 4), positive = g.call<op::Exp>(g.x);
  std::vector<Node> results{g.call<op::Log>(positive), g.call<op::Rsqrt>(positive),
                            g.call(op::LogSoftmax{0}, wide), g.call<op::LogSoftmax>(wide),
                            g.call<op::Mean>(g.x, wide, positive)};
  for (const AnyOp& op :
       std::vector<AnyOp>{op::Elu{0.5F}, op::Selu{}, op::Softplus{}, op::Mish{}, op::Softsign{}, op::Sin{},
                          op::Cos{}, op::Floor{}, op::Ceil{}, op::Round{}, op::Sign{}, op::IsNaN{}})
    results.push_back(call_any(g, op, {wide}));
  check_all(g, results, "scalar", 1e-5);
}

TEST_CASE("reductions, extreme indices and running sums along any axes") {
  for (const ElementType type : {ElementType::f32, ElementType::i32}) {
    Sketch g({type, {open_size(), 3, 300}});
    std::vector<Node> results{g.call<op::ReduceMax>(g.x), g.call<op::ReduceProd>(g.x, ints({1}))};
    for (const AnyOp& op : std::vector<AnyOp>{op::ReduceSum{}, op::ReduceMean{}, op::ReduceMin{false},
                                              op::ReduceL1{}, op::ReduceSumSquare{}})
      results.push_back(call_any(g, op, {g.x, g.constant(ints({0, -1}))}));
    if (is_floating(type)) results.push_back(g.call<op::ReduceL2>(g.x, ints({1})));
    for (const std::int64_t axis : {1, 2}) {
      for (const bool flag : {false, true}) {
        results.push_back(g.call(op::ArgMax{axis, true, flag}, g.x));
        results.push_back(g.call(op::ArgMin{axis, false, flag}, g.x));
        results.push_back(g.call(op::CumSum{flag, true}, g.x, Tensor::scalar(axis)));
        results.push_back(g.call(op::CumSum{flag, false}, g.x, Tensor::scalar(axis)));
      }
    }
    check_all(g, results, "scalar", 1e-5);
  }
}

TEST_CASE("pads of every mode, tiles, blocks, and elements picked or placed by indices") {
  for (const ElementType type : {ElementType::f32, ElementType::i16}) {
    Sketch g({type, {open_size(), 8, 4, 6}});
    const Node rows = g.call<op::Transpose>(g.x);
    std::vector<Node> results{
        g.call<op::Tile>(g.x, ints({2, 1, 3, 2})),
        g.call(op::SpaceToDepth{2}, g.x),
        g.call(op::DepthToSpace{2}, g.x),
        g.call(op::DepthToSpace{2, op::DepthToSpaceMode::crd}, g.x),
        g.call(op::GatherElements{2}, g.x, Tensor::of({1, 2, 2, 2}, Extents{0, -1, 2, 3, 1, 1, -4, 0})),
        g.call<op::ScatterND>(rows, Tensor::of({2, 1}, Extents{-1, 2}),
                              g.call<op::Gather>(rows, ints({0, 1}))),
        g.call(op::Concat{1}, g.parameter("nothing", {type, {open_size(), 0, 4, 6}}), g.x, g.x)};
    for (const auto mode :
         {op::PadMode::constant, op::PadMode::edge, op::PadMode::reflect, op::PadMode::wrap})
      results.push_back(g.call(op::Pad{mode}, g.x, ints({0, -1, 2, 0, 0, 3, 1, 2}), g.scalar(type, 7)));
    check_all(g, results, "scatter", 0);
  }
}

TEST_CASE("f16 stays f32 from one layer to the next") {
  const auto halves = [](const Extents& extents) {
    return detail::eval::cast(file_weights(extents, 0.2F).aligned(), ElementType::f16);
  };
  Sketch g({ElementType::f16, {open_size(), 4, 6, 6}});
  const Node flat =
      g.call<op::Flatten>(g.call<op::Relu>(g.call<op::Conv>(g.x, halves({8, 4, 3, 3}), halves({8}))));
  const std::string kernels =
      kernels_in(check_against_plain(g.end(g.call<op::MatMul>(flat, halves({128, 5}))), "Conv+Relu", 2e-3));
  CHECK(kernels.starts_with("Cast"));
  CHECK(kernels.find("Cast", 1) > kernels.find("MatMul"));
}
