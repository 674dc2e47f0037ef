#pragma once

// The attributes and children of an element that graft does not interpret. They are kept as XML, and put back
// where the writer has not put its own.

#include <graft/formats/openvino/detail/xml.hpp>
#include <initializer_list>

namespace graft::openvino::detail {

inline bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// `element` with only the attributes and children whose names `is_interpreted` rejects. Empty if there are
/// none.
template <class Predicate>
std::string remains_of(Element element, const Predicate& is_interpreted) {
  pugi::xml_document document;
  Element kept;
  const auto copy = [&] { return kept.empty() ? kept = document.append_child(element.name()) : kept; };
  for (const pugi::xml_attribute attribute : element.attributes()) {
    if (!is_interpreted(attribute.name())) copy().append_copy(attribute);
  }
  for (const Element child : element.children()) {
    if (!is_interpreted(child.name())) copy().append_copy(child);
  }
  return xml_text(kept);
}

inline std::string remains_of(Element element, std::initializer_list<std::string_view> interpreted) {
  return remains_of(element, [&](std::string_view name) { return is_among(name, interpreted); });
}

/// Gives `element` those of the attributes and children of `kept` whose names it lacks.
inline void restore(Element element, Element kept) {
  for (const pugi::xml_attribute attribute : kept.attributes()) {
    if (element.attribute(attribute.name()).empty()) element.append_copy(attribute);
  }
  std::vector<Element> lacking;
  for (const Element child : kept.children()) {
    if (element.child(child.name()).empty()) lacking.push_back(child);
  }
  for (const Element child : lacking) element.append_copy(child);
}

/// The first thing that stands where nothing is kept: on a list, an edge, a size or a port map. Or else
/// empty.
inline std::string find_unkept(Element net) {
  std::string found;
  const auto allow = [&](Element element, std::initializer_list<std::string_view> known) {
    for (const pugi::xml_attribute attribute : element.attributes()) {
      if (!is_among(attribute.name(), known)) found = cat("attribute ", quote(attribute.name()));
    }
    for (const Element child : element.children()) {
      if (child.type() == pugi::node_element && !is_among(child.name(), known))
        found = cat("element ", quote(child.name()));
    }
    if (!found.empty()) found += cat(" of <", element.name(), ">");
  };
  net.find_node([&](Element element) {
    const std::string_view name = element.name();
    const std::string_view parent = element.parent().name();
    if (name == "layers") allow(element, {"layer"});
    if (name == "edges" || name == "back_edges") allow(element, {"edge"});
    if (name == "edge" && parent.ends_with("edges"))
      allow(element, {"from-layer", "from-port", "to-layer", "to-port"});
    if (name == "dim" && parent == "port") allow(element, {});
    if (name == "rt_info" && parent == "layer" && !element.first_attribute().empty()) allow(element, {});
    if (!is_among(name, {"input", "output"})) return !found.empty();
    if (parent == "layer") allow(element, {"port"});
    const std::string_view type = text_at(element.parent().parent(), "type");
    if (parent.ends_with("port_map") && is_among(lower_case(type), {"if", "loop", "tensoriterator"}))
      allow(element, {"external_port_id", "internal_layer_id", "internal_port_id", "axis", "start", "end",
                      "stride", "part_size", "purpose"});
    return !found.empty();
  });
  return found;
}

}  // namespace graft::openvino::detail
