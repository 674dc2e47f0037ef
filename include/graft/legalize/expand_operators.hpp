#pragma once

#include <graft/legalize/detail/definitions/early.hpp>
#include <graft/legalize/detail/definitions/fused_layers.hpp>
#include <graft/legalize/detail/definitions/grouped_attention.hpp>
#include <graft/legalize/detail/definitions/indexed.hpp>
#include <graft/legalize/detail/definitions/linear_attention.hpp>
#include <graft/legalize/detail/definitions/normalizations.hpp>
#include <graft/legalize/detail/definitions/small_weights.hpp>
#include <graft/legalize/detail/definitions/standard.hpp>

namespace graft::legal {
namespace detail {

/// Null if there is none.
inline const Definition* definition_of(const op::Opaque& op) {
  static constexpr std::span<const Definition> families[] = {
      fused_layer_definitions,       normalization_definitions,
      quantized_definitions,         attention_definitions,
      grouped_attention_definitions, small_weight_definitions,
      standard_definitions,          early_definitions,
      indexed_definitions,           linear_attention_definitions};
  for (const std::span family : families) {
    for (const Definition& one : family) {
      if (one.op_type == op.op_type && one.domain == op.domain && op.version >= one.since &&
          op.version <= one.until)
        return &one;
    }
  }
  return nullptr;
}

/// Builds the call's results. Gives why it cannot, in words that follow the operator's name, or else nothing.
inline std::string expand(const Definition& definition, Call<op::Opaque> call, Builder& builder,
                          Results& results) try {
  UnknownCall unknown(call);
  results = definition.build(builder, unknown);
  unknown.check_all_taken();
  for (const Use& use : call.users()) {
    const auto item = use.user.as<op::TupleGetItem>();
    if (!item || item.use_count() == 0) continue;
    if (item->index >= std::ssize(results) || !results.begin()[item->index])
      undefined("with result ", item->index);
  }
  return {};
} catch (const Undefined& error) {
  return error.what();
} catch (const Error& error) {
  return cat("on these operands (", error.what(), ")");
}

/// Errors and profiles then name the call that a part came from: "attention/Concat_7".
inline void label_parts(const Results& results, Node call, std::uint32_t first_new_id) {
  const std::string_view label = call.label().empty() ? call.name() : call.label();
  for (const Node part : new_nodes_under(results, first_new_id)) {
    if (!label.empty() && part.kind() == NodeKind::call)
      part.set_label(cat(label, "/", part.op().name, "_", part.id() - first_new_id));
  }
  labeled(results[0], call);
}

inline bool replace_by_definition(const Definition& definition, Call<op::Opaque> call, Rewriter& rewriter) {
  const std::uint32_t first_new_id = Access::live(call.graph()).store->next_id;
  Results results;
  if (const std::string obstacle = expand(definition, call, rewriter, results); !obstacle.empty())
    return rewriter.decline("there is no definition of ", operator_name(call), " ", obstacle);
  label_parts(results, call, first_new_id);
  if (!call.type().is_tuple()) return rewriter.replace(results[0]);
  for (const Use& use : call.users()) {
    const auto item = use.user.as<op::TupleGetItem>();
    if (!item) return rewriter.decline("the tuple is used whole");
    if (item.use_count() != 0) rewriter.replace(item, results.at(static_cast<std::size_t>(item->index)));
  }
  return true;
}

}  // namespace detail

/// ONNX Runtime's own operators and a few others are read as `op::Opaque`. This rule replaces them by calls
/// of built-in node types.
struct ExpandOperators {
  static constexpr std::string_view description =
      "ONNX Runtime's own operators, and some rare ones, become common standard ones";
  static constexpr auto pattern = call<op::Opaque>(rest<>);

  static bool rewrite(Call<op::Opaque> call, Rewriter& rewriter) {
    const detail::Definition* definition = detail::definition_of(*call);
    if (definition == nullptr) return rewriter.decline("there is no definition of ", operator_name(call));
    return detail::replace_by_definition(*definition, call, rewriter);
  }
};

}  // namespace graft::legal
