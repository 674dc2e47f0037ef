#pragma once

#include <graft/ops/attention.hpp>
#include <graft/runtime/detail/nodes.hpp>

namespace graft::detail::fast {

/// (query, key, value, bias?, past key?, past value?, tokens after, tokens before, longest) gives (output,
/// present key, present value). Each sample's new keys and values follow its own earlier tokens, and the
/// present has the rows of the past or of the longest sample.
struct GroupedAttention : Lowered {
  static constexpr std::size_t after = 6, before = 7, longest = 8;

  op::Attention attention = {};

  static void attributes(auto& self, auto& visit) { op::Attention::attributes(self.attention, visit); }

  Type infer(Operands x) const {
    for (std::size_t i = 0; i < after; ++i) {
      if (x[i] && x[i].element_type() != ElementType::f32)
        fail("operand ", i, " must be f32, but is ", x[i].type());
    }
    const Shape query = shape_by_head(x[0].shape(), attention.q_num_heads);
    const Shape key = shape_by_head(x[1].shape(), attention.kv_num_heads);
    const Shape value = shape_by_head(x[2].shape(), attention.kv_num_heads);
    if (!divides(key[1], query[1])) fail(query[1], " query heads cannot share ", key[1], " others");
    for (const Shape& other : {key, value}) {
      for (const std::int64_t axis : {0, 2, 3})
        unify(query[axis], other[axis], "the sizes of the query, key and value");
    }
    for (const Node counts : {x[after], x[before]}) require_element_count(counts, query[0], "the lengths");
    const Dim room = x[4] ? unify(x[4].shape()[2], x[5].shape()[2], "the lengths of the past") : Dim(0);
    const auto known = known_values(x[longest]);
    const Dim rows = known && known->size() == 1 ? max(known->front(), room) : Dim();
    const auto present = [&](const Shape& recent, Node past) {
      const Shape all = with_past(recent, past);
      return Type(ElementType::f32, {all[0], all[1], rows, all[3]});
    };
    return Type::tuple({x[0].type().without_values(), present(key, x[4]), present(value, x[5])});
  }
};

}  // namespace graft::detail::fast
