#pragma once

#include <bit>
#include <chrono>
#include <graft/runtime/detail/lowering/expansions.hpp>
#include <graft/runtime/detail/routines/draws.hpp>

namespace graft::detail::fast {

/// Without a seed, each node of each Session starts somewhere else.
inline std::shared_ptr<std::atomic<std::uint64_t>> start_of_draws(std::optional<std::uint64_t> seed) {
  auto seeds = std::make_shared<std::atomic<std::uint64_t>>();
  const auto now = static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch().count());
  *seeds = scrambled(seed ? *seed : scrambled(now) ^ reinterpret_cast<std::uintptr_t>(seeds.get()));
  return seeds;
}

template <class Op>
Draw draw_of(Call<Op> call) {
  Draw draw{{operator_name(call)}};
  draw.seeds = start_of_draws(
      call->seed ? std::optional<std::uint64_t>(std::bit_cast<std::uint32_t>(*call->seed)) : std::nullopt);
  if constexpr (requires { call->shape; }) draw.shape = call->shape;
  if constexpr (requires { call->mean; }) {
    draw.is_normal = true;
    draw.offset = call->mean;
    draw.factor = call->scale;
  } else if constexpr (requires { call->low; }) {
    draw.offset = call->low;
    draw.factor = call->high - call->low;
  }
  return draw;
}

/// Numbers are drawn as f32, and then cast.
struct LowerOnnxDraws {
  static constexpr auto pattern =
      call<op::RandomNormal, op::RandomNormalLike, op::RandomUniform, op::RandomUniformLike, op::Bernoulli>(
          rest<>);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const Node root = rewriter.root();
    if (!is_computable(root.element_type())) return rewriter.decline("the element type is not known");
    Draw draw;
    for_each_type<op::RandomOps>([&]<class Op> {
      if (root.is<Op>()) draw = draw_of(root.as<Op>());
    });
    Node numbers = labeled(rewriter.call(draw, root.inputs().to_vector()), root);
    if (root.is<op::Bernoulli>())
      numbers = rewriter.call<op::Less>(numbers, in_type(rewriter, root.input(0), ElementType::f32));
    return rewriter.replace(in_type(rewriter, numbers, root.element_type()));
  }
};

/// Its shape and bounds are operands. In f64 a draw times the range is less than the range.
struct LowerOpenVinoDraws {
  static constexpr auto pattern = call<op::ov::RandomUniform>(rest<>);

  static bool rewrite(Call<op::ov::RandomUniform> root, Rewriter& rewriter) {
    const ElementType type = root.element_type();
    if (!is_computable(type)) return rewriter.decline("the element type is not known");
    const std::uint64_t seed =
        scrambled(static_cast<std::uint64_t>(root->global_seed)) ^ static_cast<std::uint64_t>(root->op_seed);
    Draw draw{{operator_name(root)}};
    draw.seeds =
        start_of_draws(root->global_seed != 0 || root->op_seed != 0 ? std::optional(seed) : std::nullopt);
    const ElementType real =
        is_floating(type) && type != ElementType::f64 ? ElementType::f32 : ElementType::f64;
    const Node like = rewriter.call<op::Expand>(Tensor::scalar(0.0F), root.input(0));
    const Node shares = in_type(rewriter, labeled(rewriter.call(draw, like), root), real);
    const Node low = in_type(rewriter, reshaped(rewriter, root.input(1), {}), real),
               high = in_type(rewriter, reshaped(rewriter, root.input(2), {}), real);
    Node offsets = rewriter.call<op::Mul>(shares, rewriter.call<op::Sub>(high, low));
    if (!is_floating(type)) offsets = rewriter.call<op::Floor>(offsets);
    return rewriter.replace(in_type(rewriter, rewriter.call<op::Add>(offsets, low), type));
  }
};

using LowerDraws = GraphRewrite<LowerOnnxDraws, LowerOpenVinoDraws>;

}  // namespace graft::detail::fast
