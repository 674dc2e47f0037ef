#pragma once

// Calls as a refusal names them, for someone who knows the file and not graft's node types.

#include <graft/ir/basic_ops.hpp>
#include <string>

namespace graft::detail::ir {

/// What the call's file calls its operator.
inline std::string name_in_file(Node call) {
  return call.is<op::Opaque>() || call.spelling().op.empty() ? operator_name(call)
                                                             : std::string(call.spelling().op);
}

/// That of the first named result of a call that has several. Empty for any other call.
inline std::string_view first_result_name(Node call) {
  for (const Use& use : call.type().is_tuple() ? call.users() : std::vector<Use>()) {
    if (use.user.is<op::TupleGetItem>() && !use.user.name().empty()) return use.user.name();
  }
  return {};
}

/// "'stem/conv1'". A nameless call with several results goes by the first of them, and any other by its
/// number.
inline std::string place_of_call(Node call) {
  if (!call.name().empty() || !call.label().empty()) return quote(call.full_name());
  const std::string_view result = first_result_name(call);
  return result.empty() ? cat("#", call.id()) : quote(result);
}

/// "SOFTMAX 'scores'"
inline std::string as_in_file(Node call) { return cat(name_in_file(call), " ", place_of_call(call)); }

}  // namespace graft::detail::ir
