#pragma once

// The types that Parameters, Consts and ports declare.

#include <graft/formats/openvino/detail/source.hpp>
#include <graft/formats/openvino/detail/wiring.hpp>
#include <graft/ir/detail/size_ranges.hpp>

namespace graft::openvino::detail {

/// "3", or an unknown size: "?", "-1", or a range such as "1..8".
inline Dim declared_size(std::string_view text) {
  if (text == "?" || text.find("..") != std::string_view::npos) return {};
  const std::int64_t size = required_integer(text, "a size");
  if (size < -1) fail("a size cannot be ", size);
  return size == -1 ? Dim() : Dim(size);
}

inline std::vector<Dim> port_sizes(Element port) {
  std::vector<Dim> dims;
  for (const Element dim : port.children("dim")) dims.push_back(declared_size(dim.child_value()));
  return dims;
}

/// From version 11 a port without sizes may be a scalar or of unknown rank.
inline Type port_type(Element port, int file_version) {
  std::vector<Dim> dims = port_sizes(port);
  const bool has_rank = !dims.empty() || file_version < 11;
  return {element_type_named(text_at(port, "precision")),
          has_rank ? Shape(std::move(dims)) : Shape::unranked()};
}

inline std::vector<std::string_view> size_texts(Element data) {
  std::string_view text = without_spaces(text_at(data, "shape"));
  if (text.size() >= 2 && text.starts_with('[') && text.ends_with(']'))
    text = text.substr(1, text.size() - 2);
  return list_entries(text);
}

/// Of a Parameter or a Const. Its port stands in for attributes that are missing.
inline Type declared_type(Element layer) {
  const Element data = layer.child("data");
  const Element port = layer.child("output").child("port");
  if (port.empty()) fail("it has no output");
  const std::string_view element_name =
      data.attribute("element_type").empty() ? text_at(port, "precision") : text_at(data, "element_type");
  if (element_name.empty()) fail("element_type is missing");
  const ElementType element_type = element_type_named(element_name);
  if (data.attribute("shape").empty()) return {element_type, port_sizes(port)};
  std::vector<Dim> dims;
  for (const std::string_view size : size_texts(data)) {
    if (size == "...") return {element_type, Shape::unranked()};
    dims.push_back(declared_size(size));
  }
  return {element_type, std::move(dims)};
}

/// No tensor if graft lacks the element type, or stores it otherwise.
inline Tensor constant_of(Element layer, const SourceWeights& weights) {
  const Type type = declared_type(layer);
  const auto extents = type.shape().extents();
  if (!extents) fail("a constant cannot have shape ", type.shape());
  const Element data = layer.child("data");
  const std::span bytes = weights.range(text_at(data, "offset"), text_at(data, "size"));
  const auto bits = static_cast<std::size_t>(bit_width(type.element_type()));
  if (bits == 0) return {};
  const std::size_t size = (element_count(*extents) * bits + 7) / 8;
  return Tensor::share(type.element_type(), *extents, bytes.first(std::min(size, bytes.size())),
                       weights.owner());
}

/// A name for each unknown size lets inference follow it through the graph.
inline Type with_named_sizes(const Type& type, std::string_view prefix) {
  if (!type.shape().has_rank()) return type;
  std::vector<Dim> dims = type.shape().dims();
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis].is_unknown()) dims[axis] = Dim::symbol(cat(prefix, "_", axis));
  }
  return {type.element_type(), std::move(dims)};
}

/// Of a Parameter that has a rank. A range may leave out either end, as in "2.." and "..8".
inline SizeRanges declared_ranges(Element data) {
  SizeRanges ranges;
  for (const std::string_view text : size_texts(data)) {
    SizeRange& range = ranges.axes.emplace_back();
    const std::size_t dots = text.find("..");
    if (dots == std::string_view::npos) continue;
    const auto end = [](std::string_view number, std::int64_t open) {
      const std::int64_t size = without_spaces(number).empty() ? -1 : required_integer(number, "a size");
      return size < 0 ? open : size;
    };
    range = {end(text.substr(0, dots), range.least), end(text.substr(dots + 2), range.most)};
    if (range.least > range.most) fail("the range ", quote(text), " is empty");
  }
  return ranges;
}

inline std::string range_text(const SizeRange& range) {
  const std::string text =
      cat(range.least > 0 ? cat(range.least) : "", "..", range.most < INT64_MAX ? cat(range.most) : "");
  return text == ".." ? "?" : text;
}

/// A Parameter's `shape`, with the ranges that its sizes had.
inline std::string shape_text(Node parameter) {
  if (!parameter.shape().has_rank()) return "...";
  std::vector<std::string> sizes;
  for (const Dim& dim : parameter.shape().dims())
    sizes.push_back(dim.is_constant() ? to_string(dim) : range_text(declared_range(parameter, sizes.size())));
  return join(sizes, ",");
}

}  // namespace graft::openvino::detail
