#pragma once

#include <graft/ir/node.hpp>
#include <graft/ir/type.hpp>

namespace graft {
namespace detail::ir {

/// In the user data of a node whose file claims more than its type says.
struct ClaimedType {
  Type type;
};

}  // namespace detail::ir

/// What the file claims that an unknown operator gives, or else the node's type. A claim may date from other
/// input sizes, so it serves to make up a value, and never as proof.
inline const Type& claimed_type(Node node) {
  const auto* claimed = node.user_data<detail::ir::ClaimedType>();
  return claimed != nullptr ? claimed->type : node.type();
}

}  // namespace graft
