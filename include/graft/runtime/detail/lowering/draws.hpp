#pragma once

#include <bit>
#include <chrono>
#include <graft/runtime/detail/lowering/expansions.hpp>
#include <graft/runtime/detail/routines/draws.hpp>

namespace graft::detail::fast {

/// Without a seed, each node of each Session starts somewhere else.
inline std::shared_ptr<std::atomic<std::uint64_t>> start_of_draws(std::optional<float> seed) {
  auto seeds = std::make_shared<std::atomic<std::uint64_t>>();
  const auto now = static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch().count());
  *seeds = scrambled(seed ? std::bit_cast<std::uint32_t>(*seed)
                          : scrambled(now) ^ reinterpret_cast<std::uintptr_t>(seeds.get()));
  return seeds;
}

template <class Op>
Draw draw_of(Call<Op> call) {
  Draw draw{{operator_name(call)}};
  draw.seeds = start_of_draws(call->seed);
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
struct LowerDraws {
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

}  // namespace graft::detail::fast
