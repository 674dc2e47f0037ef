#pragma once

#include <graft/formats/tflite/detail/builtins.hpp>
#include <graft/formats/tflite/detail/encode_call.hpp>
#include <graft/ir/target.hpp>

namespace graft::tflite {
namespace detail {

inline bool has_known_ranks(Node call) {
  const Operands operands = call.inputs();
  return (call.type().is_tuple() || call.shape().has_rank()) &&
         std::all_of(operands.begin(), operands.end(),
                     [](Node operand) { return !operand || operand.shape().has_rank(); });
}

inline bool can_write(Node node, Format format, CustomRows custom_rows) try {
  if (node.is<Constant>()) {
    check_constant(node.type());
  } else if (!node.is<op::TupleGetItem>()) {
    need(node.kind() == NodeKind::call, "to be a call");
    const Builtin* builtin = find_builtin(encode_call(node, format, custom_rows).name);
    need(builtin == nullptr || builtin->max_rank == any_rank || has_known_ranks(node), "known ranks");
  }
  return true;
} catch (const Error&) {
  return false;
}

inline Target make_target(Format format, CustomRows custom_rows) {
  return Target::of_format(std::string(to_string(format)), 0, [=](const Node& node) {
    return can_write(node, format, custom_rows) ? std::optional(0) : std::nullopt;
  });
}

}  // namespace detail

/// The Target that accepts just the calls which are one operator of the format, and which LiteRT has a kernel
/// for. That rules out some element types and ranks, padding other than SAME and VALID, a Clip to bounds that
/// no RELU has, and a Softmax on an inner axis. `read` gives its model this target. Set Circle's on a TFLite
/// model to let rules make Circle's own operators.
template <class Ops = op::All>
Target target(Format format) {
  return detail::make_target(format, detail::custom_rows<Ops>);
}

}  // namespace graft::tflite
