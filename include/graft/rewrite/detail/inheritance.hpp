#pragma once

#include <graft/ir/detail/storage.hpp>

namespace graft::detail::rewrites {

[[gnu::cold]] inline void inherit_extras(Extras& heir, const NodeData& from, std::string_view pass) {
  const Extras& old = *from.extras;
  if (heir.scope.empty()) heir.scope = old.scope;
  if (heir.metadata.doc.empty()) heir.metadata.doc = old.metadata.doc;
  std::vector<Metadata::Property>& properties = heir.metadata.properties;
  for (const Metadata::Property& property : old.metadata.properties) {
    const auto same_key = [&](const Metadata::Property& other) { return other.key == property.key; };
    if (std::none_of(properties.begin(), properties.end(), same_key)) properties.push_back(property);
  }
  heir.user_data.inherit(old.user_data);
  if (!old.debug_info) return;
  if (!heir.debug_info) heir.debug_info = old.debug_info;
  heir.debug_info->trace.push_back(cat(pass, " replaced #", from.id));
}

/// Gives a new node the annotations of one that it stands for, except those it has already.
[[gnu::noinline]] inline void inherit(NodeData& heir, const NodeData& from, std::string_view pass) {
  heir.interpret = heir.interpret || from.interpret;
  heir.interpret_internal_type = heir.interpret_internal_type || from.interpret_internal_type;
  heir.interpret_special_type = heir.interpret_special_type || from.interpret_special_type;
  if (from.extras != nullptr) inherit_extras(heir.ensure_extras(), from, pass);
}

}  // namespace graft::detail::rewrites
