#pragma once

// Pieces of XML that are kept as text, and rt_info as Metadata.

#include <graft/formats/openvino/data.hpp>
#include <graft/ir/annotations.hpp>
#include <pugixml.hpp>

namespace graft::openvino::detail {

using Element = pugi::xml_node;

inline std::string_view text_at(Element element, const char* attribute) {
  return element.attribute(attribute).value();
}

inline void set_text(Element element, const char* attribute, const std::string& text) {
  if (text.find('\0') != std::string::npos) fail("XML cannot hold the zero byte in ", quote(text));
  pugi::xml_attribute existing = element.attribute(attribute);
  (existing.empty() ? element.append_attribute(attribute) : existing).set_value(text.c_str());
}

/// Writing indents each line, so the text would grow with the square of the depth.
inline void check_depth(Element root) {
  constexpr int deepest = 256;
  struct Walker : pugi::xml_tree_walker {
    bool for_each(Element& /*element*/) override { return depth() < deepest; }
  } walker;
  if (!root.traverse(walker)) fail("elements are nested more than ", deepest, " deep");
}

inline std::vector<Element> children_of(Element parent, const char* name) {
  const auto children = parent.children(name);
  return {children.begin(), children.end()};
}

/// Empty for no element.
inline std::string xml_text(Element element) {
  struct Collector : pugi::xml_writer {
    std::string text;

    void write(const void* data, std::size_t size) override {
      text.append(static_cast<const char*>(data), size);
    }
  } collector;
  element.print(collector, "", pugi::format_raw);
  return std::move(collector.text);
}

inline void append_xml(Element parent, std::string_view text) {
  pugi::xml_document parsed;
  if (!text.empty() && !parsed.load_buffer(text.data(), text.size()))
    fail("a kept piece of XML is malformed");
  for (const Element child : parsed.children()) parent.append_copy(child);
}

inline Data data_of(Element element) {
  Data data;
  for (const pugi::xml_attribute attribute : element.attributes())
    data.set(attribute.name(), std::string_view(attribute.value()));
  return data;
}

/// The elements at or under `root` whose `offset` and `size` point into the .bin.
inline std::vector<Element> weight_references(Element root) {
  std::vector<Element> found;
  root.find_node([&](Element element) {
    const std::string_view name = element.name();
    const bool is_constant = name == "data" && same_word(text_at(element.parent(), "type"), "Const");
    const bool is_blob = name == "mean" || name == "weights" || name == "biases" ||
                         std::string_view(element.parent().name()) == "blobs";
    if ((is_constant || is_blob) && !element.attribute("offset").empty()) found.push_back(element);
    return false;
  });
  return found;
}

/// Version 10 keeps these notes among a layer's attributes.
inline constexpr std::array<std::string_view, 2> notes_in_data{"PrimitivesPriority", "alt_width"};

/// An entry of rt_info is a property with its name and `value`. If it holds more, the value is its XML.
inline Metadata::Property property_of(Element entry) {
  const std::string_view value = text_at(entry, "value");
  const auto attributes = entry.attributes();
  const bool is_plain = std::string_view(entry.name()) == "attribute" && text_at(entry, "version") == "0" &&
                        entry.first_child().empty() && !value.starts_with('<') &&
                        std::distance(attributes.begin(), attributes.end()) == (value.empty() ? 2 : 3);
  return {std::string(text_at(entry, "name")), is_plain ? std::string(value) : xml_text(entry)};
}

inline void append_property(Element rt_info, const Metadata::Property& property) {
  pugi::xml_document parsed;
  if (property.value.starts_with('<') && parsed.load_string(property.value.c_str()) &&
      text_at(parsed.first_child(), "name") == property.key) {
    rt_info.append_copy(parsed.first_child());
    return;
  }
  const Element entry = rt_info.append_child("attribute");
  set_text(entry, "name", property.key);
  set_text(entry, "version", "0");
  if (!property.value.empty()) set_text(entry, "value", property.value);
}

inline Metadata metadata_of(Element layer) {
  Metadata metadata;
  for (const Element entry : layer.child("rt_info").children()) {
    if (entry.type() == pugi::node_element) metadata.properties.push_back(property_of(entry));
  }
  for (const std::string_view key : notes_in_data) {
    const pugi::xml_attribute note = layer.child("data").attribute(std::string(key).c_str());
    if (!note.empty()) metadata.properties.push_back({std::string(key), note.value()});
  }
  return metadata;
}

inline void write_metadata(Element layer, const Metadata& metadata) {
  const auto child = [&](const char* name) {
    return layer.child(name).empty() ? layer.append_child(name) : layer.child(name);
  };
  for (const Metadata::Property& property : metadata.properties) {
    // A node that has absorbed such a Convert inherits the mark, which is then false.
    if (property.key == "decompression" && text_at(layer, "type") != "Convert") continue;
    if (std::find(notes_in_data.begin(), notes_in_data.end(), property.key) != notes_in_data.end()) {
      set_text(child("data"), property.key.c_str(), property.value);
    } else {
      append_property(child("rt_info"), property);
    }
  }
}

}  // namespace graft::openvino::detail
