#pragma once

#include <array>
#include <graft/formats/openvino/detail/difference.hpp>
#include <graft/ir/node.hpp>

namespace graft::openvino {

class Decoding;
class Encoding;

/// Layers of later opsets are passed through, since they may mean something new. Later releases may raise it.
inline constexpr int newest_opset = 17;

/// The opsets that introduced some versions of a layer, oldest first: `{1, 7, 8}` for Gather. The rest are 0.
using Versions = std::array<int, 5>;

/// One way in which a layer differs from its node type. The functions below make these, and only graft looks
/// inside.
using Difference = detail::Difference;

/// An attribute that the layer has under another name.
constexpr Difference renamed(std::string_view in_node, std::string_view in_layer) {
  return {Difference::Kind::renamed, in_node, in_layer};
}

/// An attribute that the layer lacks, and can do without.
constexpr Difference ignored(std::string_view in_node) { return {Difference::Kind::ignored, in_node}; }

/// An integer, or a list of them, that the layer takes as an input. It fits only if that is constant.
/// List several in the order of their inputs.
constexpr Difference constant_input(std::string_view in_node, std::size_t input) {
  return {Difference::Kind::constant_input, in_node, {}, input};
}

/// What a layer means by leaving an attribute out, where the node type has another default.
constexpr Difference defaulted(std::string_view in_layer, std::string_view text) {
  return {Difference::Kind::defaulted, in_layer, text};
}

/// An attribute that the node type lacks. The layer fits only if it has this value, or is absent.
constexpr Difference fixed(std::string_view in_layer, std::string_view text) {
  return {Difference::Kind::fixed, in_layer, text};
}

/// The layer has `auto_broadcast`, and fits if that is numpy or none.
inline constexpr Difference numpy_broadcasting{Difference::Kind::broadcasting, "auto_broadcast", "numpy"};

/// The layer that a node type is read from and written as. Attributes map by name and operands by position,
/// apart from `differences`, and a layer with several outputs is a tuple. Hooks do whatever else is needed.
/// Several rows may name one layer: the first that fits reads it, and if none does it is an `op::Opaque`.
/// It gains only trailing fields with defaults.
struct Row {
  /// The layer's `type`, as files spell it.
  std::string_view name{};
  /// The layer's `version`, if it belongs to no standard opset.
  std::string_view domain{};
  /// Those that the row reads. It writes the node's spelling if that is among them, or else the first.
  Versions versions{1};
  std::array<Difference, 6> differences{};
  /// Makes the node for a layer, or gives an empty one if the layer does not fit.
  Node (*decode)(Decoding&) = nullptr;
  /// Adds the layers for a node, or gives false if there are none that mean the same.
  bool (*encode)(Encoding&) = nullptr;
  /// A second layer type that `decode` reads, at the same `versions` unless `other_versions` are given.
  std::string_view other_name{};
  Versions other_versions{};
};

/// The `decode` of a row that only writes.
inline Node never_read(Decoding& /*layer*/) { return {}; }

}  // namespace graft::openvino
