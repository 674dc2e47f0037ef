#include "runtime/support.hpp"

using namespace graft;
using namespace graft::test;

namespace {

std::vector<AnyOp> unary_stages() {
  return {op::Relu(),      op::Sigmoid(),     op::Tanh(),
          op::Erf(),       op::Exp(),         op::Sqrt(),
          op::Abs(),       op::Neg(),         op::Reciprocal(),
          op::HardSwish(), op::HardSigmoid(), op::LeakyRelu{0.3F},
          op::Swish{1.7F}, op::Gelu(),        op::Gelu{op::GeluApproximation::tanh}};
}

}  // namespace

TEST_CASE("each function is precise for each element, from tiny to huge") {
  std::vector<float> values{0, NAN};
  for (float x = 1e-6F; x < 1e5F; x *= 1.07F) values.insert(values.end(), {x, -x});
  const Tensor input = Tensor::list(values);
  for (const AnyOp& op : unary_stages()) {
    CAPTURE(op.info().name);
    Sketch g(f32({open_size()}));
    check_against_plain(g.end(call_any(g, op, {g.x})), "elementwise", 1e-6, {0, 1, 7, 30'011});
    const std::vector<float> got = Session(g).run({input})[0].to_vector<float>();
    const std::vector<float> wanted =
        interpret(g, std::array{input}, standard_evaluators())[0].to_vector<float>();
    const double floor = op.is<op::Tanh>() || op.is<op::Erf>() || op.is<op::Exp>() ? 1e-37 : 3e-7;
    for (std::size_t i = 0; i < got.size(); ++i) {
      CAPTURE(values[i]);
      const bool is_same = got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]));
      CHECK((is_same || std::abs(got[i] - wanted[i]) <= floor + 2e-5 * std::abs(wanted[i])));
    }
  }
}

TEST_CASE("chains broadcast either operand") {
  const Dim n = open_size();
  const std::vector<std::pair<Shape, Shape>> cases{
      {{n, 5, 19}, {n, 5, 19}}, {{n, 5, 19}, {19}}, {{n, 5, 19}, {5, 1}},           {{}, {n, 3}},
      {{n, 1, 9}, {4, 1}},      {{}, {}},           {{n, 3, 2, 2501}, {n, 1, 2, 1}}};
  for (const AnyOp& op :
       std::vector<AnyOp>{op::Add(), op::Sub(), op::Mul(), op::Div(), op::Max(), op::Min()}) {
    for (const auto& [a, b] : cases) {
      Sketch g(f32(a));
      const Node other = g.parameter("other", f32(b));
      const Node first = call_any(g, op, {g.call<op::Pow>(g.x, 2), other});
      check_against_plain(g.end(g.call<op::Clip>(call_any(g, op, {other, first}), -2, 3)), "+Clip");
    }
  }
}

TEST_CASE("softmax, normalisations and sums of rows of any length") {
  for (const std::int64_t length : {1, 5, 16, 77, 1031}) {
    Sketch g(f32({open_size(), 11, length}));
    const Tensor row = file_weights({length}), channels = file_weights({11});
    g.outputs(
        {g.call<op::Softmax>(g.call<op::Mul>(g.x, 30)), g.call(op::Softmax{1}, g.x),
         g.call<op::FlatSoftmax>(g.x), g.call<op::LayerNormalization>(g.call<op::Add>(g.x, 10), row, row),
         g.call<op::RMSNormalization>(g.x, row),
         g.call(op::LayerNormalization{1}, g.x, file_weights({11, length})),
         g.call<op::InstanceNormalization>(g.x, channels, channels),
         g.call<op::ReduceMean>(g.x, integer_list({-1})), g.call<op::ReduceSum>(g.x, integer_list({0, 1}))});
    check_against_plain(g, "normalization", 3e-5, {1, 7});
  }
}

TEST_CASE("attention in both layouts, with shared heads and every kind of mask") {
  const Dim n = open_size();
  for (int form = 0; form < 12; ++form) {
    const bool is_merged = form % 2 == 1;
    const auto type = [&](std::int64_t heads, const Dim& length, std::int64_t size) {
      return f32(is_merged ? Shape{2, length, heads * size} : Shape{2, heads, length, size});
    };
    op::Attention attention{.is_causal = form / 2 % 2 == 1};
    if (is_merged) attention = {attention.is_causal, 4, 2, 0.3F};
    Sketch g(type(4, n, 7));
    const Node key = g.parameter("k", type(2, n, 7)), value = g.parameter("v", type(2, n, 9));
    const Node mask =
        form < 4 ? Node()
                 : g.parameter("mask", form < 8 ? f32({2, 1, n, n}) : Type(ElementType::boolean, {n, n}));
    check_against_plain(g.end(g.element(g.call(attention, g.x, key, value, mask), 0)), "attention", 1e-5,
                        {1, 19, form % 5 == 0 ? 150 : 32});
  }
}

TEST_CASE("rotary embeddings") {
  for (const std::int64_t rotated : {0, 6}) {
    const Tensor table = file_weights({2, 5, rotated == 0 ? 11 : 3});
    for (const Shape& shape : {Shape{2, 3, 5, 22}, Shape{2, 5, 66}}) {
      Sketch g(f32(shape));
      check_against_plain(g.end(g.call(op::RotaryEmbedding{false, 3, rotated}, g.x, table,
                                       file_weights(table.extents(), 0.5F))),
                          "rotary");
    }
  }
}

TEST_CASE("LSTM and GRU in each direction") {
  using enum op::RecurrentDirection;
  for (const op::RecurrentDirection direction : {forward, reverse, bidirectional}) {
    for (const std::int64_t gates : {3, 4}) {
      const std::int64_t count = direction == bidirectional ? 2 : 1, size = 21;
      Sketch g(f32({open_size(), 3, 5}));
      const Tensor w = file_weights({count, gates * size, 5}),
                   r = file_weights({count, gates * size, size}, 0.2F);
      const Tensor bias = file_weights({count, 2 * gates * size});
      const Node state = direction == reverse ? Node() : g.parameter("state", f32({count, 3, size}));
      const Node layer =
          gates == 4 ? Node(g.call(op::LSTM{{size, direction}}, g.x, w, r, bias, Node(), state, state))
                     : g.call(op::GRU{{size, direction}, true}, g.x, w, r, bias, Node(), state);
      g.outputs(
          {g.element(layer, 0), g.element(layer, 1), g.element(layer, static_cast<std::size_t>(gates) - 2)});
      check_against_plain(g, "recurrent");
    }
  }
}

TEST_CASE("moving elements of every width") {
  for (const ElementType type : {ElementType::u8, ElementType::f16, ElementType::f32, ElementType::i64}) {
    Sketch g({type, {open_size(), 3, 37, 70}});
    const Node parts = g.call(op::Split{2, 3}, g.x);
    std::vector<Output> outputs{g.call(op::Concat{2}, g.element(parts, 2), g.x, g.element(parts, 0)),
                                g.call<op::Slice>(g.x, integer_list({-2, 1}), integer_list({-100, 30}),
                                                  integer_list({3, 2}), integer_list({-3, 1})),
                                g.call<op::Expand>(g.x, integer_list({2, 1, 1, 1, 1})),
                                g.call(op::Gather{3}, g.x, integer_list({5, -1, 5})),
                                g.call(op::Gather{2}, g.x, Tensor::scalar(std::int32_t{-7})),
                                g.call<op::GatherND>(g.x, Tensor::of<std::int64_t>({2, 2}, {0, 2, -1, 1}))};
    for (const Extents& order : std::vector<Extents>{{0, 2, 3, 1}, {0, 3, 1, 2}, {2, 1, 0, 3}, {3, 2, 1, 0}})
      outputs.emplace_back(g.call(op::Transpose{order}, g.x));
    g.outputs(outputs);
    check_against_plain(g, "copy", 0, {1, 5});
  }
}

TEST_CASE("masks are built without an evaluator") {
  Sketch g({ElementType::i64, {open_size(), 1, 9}});
  const Node allowed = g.call<op::And>(g.call(op::Cast{ElementType::boolean}, g.x),
                                       g.parameter("causal", {ElementType::boolean, {5, 9}}));
  check_against_plain(
      g.end(g.call<op::Where>(allowed, g.call(op::Cast{ElementType::f32}, g.x), Tensor::scalar(-9.0F))),
      "scalar", 0);
}

TEST_CASE("rotary embeddings of neighbours, and by positions") {
  Sketch g(f32({2, 3, 4, 12}));
  const Tensor positions = Tensor::of<std::int64_t>({2, 4}, {0, 8, 3, -1, 2, 2, 5, 1});
  check_all(
      g,
      {g.call(op::RotaryEmbedding{true, {}, 10}, g.x, file_weights({2, 4, 5}), file_weights({2, 4, 5}, 0.5F)),
       g.call(op::RotaryEmbedding{}, g.x, file_weights({9, 6}), file_weights({9, 6}, 0.5F), positions)},
      "rotary");
}

TEST_CASE("blocks move to and from the batch and the channels") {
  Sketch g(f32({open_size(), 4, 6, 8}));
  const Tensor blocks = ints({1, 2, 3, 1});
  const Node batches = g.call<op::ov::SpaceToBatch>(g.x, blocks, ints({0, 1, 2, 0}), ints({0, 3, 1, 0}));
  check_all(g,
            {batches, g.call<op::ov::BatchToSpace>(batches, blocks, ints({0, 2, 0, 0}), ints({0, 1, 4, 0})),
             g.call(op::ChannelsLastDepthToSpace{2}, g.x), g.call(op::ChannelsLastSpaceToDepth{2}, g.x),
             g.call(op::ov::DepthToSpace{2, op::ov::BlockOrder::depth_first}, g.x),
             g.call(op::ov::SpaceToDepth{2}, g.x),
             g.call(op::tflite::Resize{.nearest = true, .half_pixel_centers = true}, g.x,
                    Tensor::list<std::int32_t>({7, 5}))},
            "copy", 0);
}
