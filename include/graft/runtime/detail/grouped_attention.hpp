#pragma once

// GroupQueryAttention's own definition copies the cache, and builds a mask of all queries and keys.

#include <graft/legalize/expand_operators.hpp>
#include <graft/runtime/detail/attention_node.hpp>
#include <graft/runtime/detail/state_links.hpp>

namespace graft::detail::fast {

/// Marks the inputs that are sliding caches, so that a State can start them.
inline void note_sliding_caches(const Model& model) {
  for_each_node(model.graph(), [](Node node) {
    const auto call = node.as<op::Opaque>();
    if (!call || call->op_type != "GroupQueryAttention") return;
    const auto number = [&](std::string_view wanted) -> std::int64_t {
      for (const auto& [name, value] : call->file_attributes) {
        if (const auto* found = std::get_if<std::int64_t>(&value); found != nullptr && name == wanted)
          return *found;
      }
      return 0;
    };
    for (const Node past : {node.input(3), node.input(4)}) {
      if (past.is<Parameter>() && number("sliding_window_cache") != 0)
        past.set_user_data(FirstRows{number("local_window_size")});
    }
  });
}

struct KeepGroupedAttention {
  static constexpr auto pattern = legal::ExpandOperators::pattern;

  static bool rewrite(Call<op::Opaque> call, Rewriter& rewriter) {
    const legal::detail::Definition* usual = legal::detail::definition_of(*call);
    return usual != nullptr && usual->build == legal::detail::group_query_attention &&
           legal::detail::replace_by_definition({{}, {}, build}, call, rewriter);
  }

 private:
  static legal::detail::Results build(Builder& b, legal::detail::UnknownCall& call) {
    const legal::detail::GroupedCall grouped(b, call);
    const std::int64_t window = call.integer("local_window_size", -1);
    if (call.attribute("sliding_window_cache", false) || window == 0 ||
        call[0].element_type() != ElementType::f32)
      legal::detail::undefined("with a sliding cache, or in another type than f32");
    GroupedAttention fused{{"GroupQueryAttention"}, grouped.attention};
    fused.attention.is_causal = true;
    fused.attention.q_num_heads = grouped.heads;
    fused.attention.kv_num_heads = grouped.shared_heads;
    fused.attention.left_window_size = window < 0 ? -1 : window - 1;
    const auto& [query, key, value] = grouped.qkv;
    const Node tuple = b.call(fused, query, key, value, call.optional(10), call.optional(3), call.optional(4),
                              grouped.lengths.after, grouped.lengths.before, grouped.lengths.longest);
    return {b.element(tuple, 0), b.element(tuple, 1), b.element(tuple, 2)};
  }
};

}  // namespace graft::detail::fast
