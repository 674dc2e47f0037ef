#include "runtime/support.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("an Einsum of two operands is a MatMul") {
  Sketch g(f32({open_size(), 3, 4, 5}));
  const Node other = g.parameter("other", f32({open_size(), 3, 6, 5}));
  check_all(g,
            {g.call(op::Einsum{"bhqd,bhkd->bhqk"}, g.x, other),
             g.call(op::Einsum{"...qd,...kd->k...q"}, g.x, other),
             g.call(op::Einsum{"bhqd,ed->bhqe"}, g.x, file_weights({7, 5})),
             g.call(op::Einsum{"ehf,bhqd->dfbqe"}, file_weights({2, 3, 7}), g.x),
             g.call(op::Einsum{"bhqd,hkd->bhqk"}, g.x, file_weights({3, 2, 5}))},
            "MatMul", 1e-5);
}

TEST_CASE("normalisations, resizes and copies of other formats reach the kernels") {
  Sketch g(f32({open_size(), 6, 4, 5}));
  const Node parts = g.call(op::tflite::Unpack{-2, 4}, g.x),
             size = g.constant(Tensor::list<std::int32_t>({12, 16}));
  std::vector<Node> results{g.call(op::ov::MVN{}, g.x, ints({3, -2})),
                            g.call(op::GroupNormalization{3}, g.x, file_weights({6}), file_weights({6})),
                            g.call(op::ov::ShuffleChannels{1, 2}, g.x),
                            g.call(op::tflite::Pack{-1}, g.element(parts, 3), g.element(parts, 1)),
                            g.call(op::ov::Broadcast{op::ov::BroadcastMode::explicit_axes},
                                   g.parameter("row", f32({3})), ints({2, 3, 4}), ints({1})),
                            g.call(op::tflite::Resize{false, true}, g.x, size)};
  for (const bool nearest : {false, true}) {
    for (const bool half_pixel : {false, true})
      results.push_back(g.call(op::tflite::Resize{nearest, false, half_pixel}, g.x, size));
  }
  const Node scale = g.parameter("scale", f32({1}));
  for (const bool causal : {false, true})
    results.push_back(
        g.call(op::ov::ScaledDotProductAttention{causal}, g.x, g.x, g.x, file_weights({4, 4}), scale));
  check_all(g, results, "attention", 1e-5);
}

TEST_CASE("OpenVINO's sequences, with a length for each sample") {
  Sketch g(f32({3, 5, 4}));
  const Node state = g.parameter("state", f32({3, 2, 9})),
             lengths = g.constant(Tensor::list<std::int32_t>({5, 0, 3}));
  op::ov::LSTMSequence lstm{.direction = op::RecurrentDirection::bidirectional};
  op::ov::GRUSequence gru{.direction = op::RecurrentDirection::bidirectional};
  lstm.cell.hidden_size = gru.cell.hidden_size = 9;
  gru.cell.linear_before_reset = true;
  const Node first = g.call(lstm, g.x, state, g.call<op::Neg>(state), lengths, file_weights({2, 36, 4}),
                            file_weights({2, 36, 9}), file_weights({2, 36}));
  const Node second = g.call(gru, g.x, state, lengths, file_weights({2, 27, 4}), file_weights({2, 27, 9}),
                             file_weights({2, 36}));
  check_all(g,
            {g.element(first, 0), g.element(first, 1), g.element(first, 2), g.element(second, 0),
             g.element(second, 1)},
            "recurrent", 1e-5);
}
