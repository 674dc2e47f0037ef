#pragma once

#include "runtime/support.hpp"

namespace graft::test {

enum class Cache : std::uint8_t { private_to_attention, read_again, after_unknown_size };

/// Attention of 4 heads of 8 on 2 shared ones, whose past has the usual names.
inline Model cached_attention(Cache kind = Cache::private_to_attention,
                              op::Attention attention = {.is_causal = true}) {
  const Dim batch = Dim::symbol("batch");
  Sketch g(f32({batch, Dim::symbol("tokens"), 32}));
  const Type past = f32({batch, 2, Dim::symbol("past"), Dim::symbol("head")});
  const Node keys = g.parameter("past_key_values.0.key", past),
             values = g.parameter("past_key_values.0.value", past);
  attention.q_num_heads = 4;
  attention.kv_num_heads = 2;
  Node x = g.x;
  if (kind == Cache::after_unknown_size) {
    const Node firsts = g.call(op::Gather{0}, g.call(op::Gather{2}, x, Tensor::scalar<std::int64_t>(0)),
                               Tensor::scalar<std::int64_t>(0));
    x = g.call(op::Compress{1}, x, g.call<op::Less>(firsts, 1e9));
  }
  const Node tuple = g.call(attention, x, g.call<op::MatMul>(x, file_weights({32, 16}, 0.3F)),
                            g.call<op::MatMul>(x, file_weights({32, 16}, 0.2F, 0.1F)), Node(), keys, values);
  Node y = g.element(tuple, 0);
  if (kind == Cache::read_again) y = g.call<op::Add>(y, g.call(op::ReduceMean{false}, g.element(tuple, 1)));
  g.outputs({{y, "y"}, {g.element(tuple, 1), "present.0.key"}, {g.element(tuple, 2), "present.0.value"}});
  return g;
}

inline Tensor new_tokens(std::int64_t count, int seed, std::int64_t batch = 2) {
  return file_weights({batch, count, 32}, 1, 0.01F * static_cast<float>(seed));
}

/// Takes a step with the state, and on the evaluators with the caches fed back.
struct FedBack {
  const Model& model;
  std::vector<Tensor> values{3, Tensor::filled(ElementType::f32, {2, 2, 0, 8}, 0)};

  void check_step(const Session& session, State& state, const Tensor& x) {
    values[0] = x;
    values = interpret(model, values, standard_evaluators());
    const std::vector<Tensor> results = session.run({x}, state);
    REQUIRE(results.size() == 3);
    CHECK(testing::relative_difference(values[0], results[0]) < 1e-5);
    CHECK((!results[1] && !results[2]));
    CHECK(testing::relative_difference(values[1], state["past_key_values.0.key"]) < 1e-5);
    CHECK(testing::relative_difference(values[2], state["past_key_values.0.value"]) < 1e-5);
  }
};

}  // namespace graft::test
