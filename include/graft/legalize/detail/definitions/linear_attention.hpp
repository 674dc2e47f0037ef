#pragma once

// LinearAttention, as a Scan over the tokens that keeps a matrix for each head.

#include <cmath>
#include <graft/legalize/detail/definitions/unknown_call.hpp>

namespace graft::legal::detail {

/// The operands of a LinearAttention in f32, as [batch, token, head, rows, columns].
struct TokenMatrices {
  Node queries = {}, keys = {}, values = {}, decays = {}, rates = {};
};

/// Gives the last state, and for each token the outputs and the state.
inline Node scan_tokens(Builder& b, Node start, const TokenMatrices& all, bool keeps_states) {
  std::vector<Node> operands{Node(), start};
  operands[0] = b.body([&](Builder& at) {
    Node state = at.parameter({}, start.type());
    const auto token = [&](Node whole) -> Node {
      if (!whole) return {};
      operands.push_back(whole);
      return at.parameter({}, scanned_element_type({IteratorSlicing{1}}, whole.type()));
    };
    const TokenMatrices one{token(all.queries), token(all.keys), token(all.values), token(all.decays),
                            token(all.rates)};
    if (one.decays) state = at.call<op::Mul>(state, one.decays);
    Node update = one.values;
    if (one.rates)
      update = at.call<op::Mul>(at.call<op::Sub>(update, at.call<op::MatMul>(one.keys, state)), one.rates);
    state = at.call<op::Add>(state, at.call<op::Mul>(with_last_axes_swapped(at, one.keys), update));
    std::vector<Output> outputs{state, at.call<op::MatMul>(one.queries, state)};
    if (keeps_states) outputs.emplace_back(state);
    at.outputs(outputs);
  });
  const op::Scan scan{.num_scan_inputs = std::ssize(operands) - 2,
                      .scan_input_axes = Extents(operands.size() - 2, 1),
                      .scan_output_axes = Extents(keeps_states ? 2 : 1, 1)};
  return b.call(scan, operands);
}

inline Results linear_attention(Builder& b, UnknownCall& call) {
  call.expect("state_window", 0);
  call.find("chunk_size");
  const std::string rule = call.attribute("update_rule", std::string("gated_delta"));
  if (rule != "linear" && rule != "gated" && rule != "delta" && rule != "gated_delta")
    undefined("with the rule ", quote(rule));
  const std::int64_t query_heads = call.count("q_num_heads");
  const std::int64_t heads =
      call.integer("v_num_heads") != 0 ? call.count("v_num_heads") : call.count("kv_num_heads");
  call.find("kv_num_heads");
  const auto share = [&](std::size_t operand, std::int64_t parts) {
    const std::int64_t width = static_size(call.of_rank(operand, 3), 2);
    if (width % parts != 0) undefined("with ", call[operand].type(), " as operand ", operand);
    return width / parts;
  };
  const std::int64_t depth = share(0, query_heads), key_heads = share(1, depth), width = share(2, heads);
  if (static_size(call[2], 2) > INT32_MAX) undefined("with ", call[2].type(), " as operand 2");
  if (heads % key_heads != 0 || std::max(heads, query_heads) % std::min(heads, query_heads) != 0)
    undefined("with these numbers of heads");
  const auto laid_out = [&](Node value, std::int64_t kept_axes, const Extents& others) {
    const Node sizes = b.call(op::Concat{0}, b.call(op::Shape{0, kept_axes}, call[0]), ints(others));
    return b.call(op::Reshape{.allowzero = true}, value, sizes);
  };
  const auto for_each_head = [&](std::size_t operand, const Extents& own) -> Node {
    const Node parts = laid_out(in_type(b, call[operand], ElementType::f32), 2, own);
    if (own[0] == heads) return parts;
    const Node sources = b.call<op::Div>(counting_to(b, b.constant(Tensor::scalar(heads))), heads / own[0]);
    return b.call(op::Gather{2}, parts, sources);
  };
  const std::int64_t group = std::max<std::int64_t>(query_heads / heads, 1);
  const float given = call.attribute("scale", 0.0F);
  const double scale = given != 0 ? given : 1 / std::sqrt(static_cast<double>(depth));
  TokenMatrices all{b.call<op::Mul>(for_each_head(0, {query_heads / group, group, depth}), scale),
                    for_each_head(1, {key_heads, 1, depth}), for_each_head(2, {heads, 1, width})};
  if (rule.starts_with("gated"))
    all.decays = b.call<op::Exp>(for_each_head(4, {heads, share(4, heads) == 1 ? 1 : depth, 1}));
  if (rule.ends_with("delta")) all.rates = for_each_head(5, {share(5, 1) == 1 ? 1 : heads, 1, 1});
  const Node past = call.optional(3);
  const Node start = past
                         ? Node(laid_out(in_type(b, past, ElementType::f32), 1, {heads, depth, width}))
                         : b.call<op::ConstantOfShape>(b.call(op::Concat{0}, b.call(op::Shape{0, 1}, call[0]),
                                                              ints({heads, depth, width})));
  const Node tuple = scan_tokens(b, start, all, call.uses_result(2));
  const auto state_at = [&](std::size_t index) {
    return in_type(b, b.element(tuple, index), (past ? past : call[0]).element_type());
  };
  return {
      in_type(b, laid_out(b.element(tuple, 1), 2, {group * static_size(call[2], 2)}), call[0].element_type()),
      state_at(0), call.uses_result(2) ? state_at(2) : Node()};
}

inline constexpr Definition linear_attention_definitions[] = {
    {"", "LinearAttention", linear_attention, 27, checked_opset},
    {microsoft, "LinearAttention", linear_attention},
};

}  // namespace graft::legal::detail
