#pragma once

#include <functional>
#include <optional>
#include <string>

namespace graft {

class Node;

/// Which nodes a file format or a device has as one native operator. A rule whose result the target lacks
/// does not fire, so a rewritten model loads wherever the original did.
class Target {
 public:
  /// The first version of the format that can write a call or a constant, or nothing if none can.
  using FirstVersion = std::function<std::optional<int>(const Node&)>;

  /// Has every node.
  Target() = default;
  Target(std::string format, int version, FirstVersion first_version)
      : format_(std::move(format)), version_(version), first_version_(std::move(first_version)) {}

  /// The target of a file format itself. A model that gets it is written in that format, at that version.
  static Target of_format(std::string format, int version, FirstVersion first_version) {
    Target target(std::move(format), version, std::move(first_version));
    target.is_format_ = true;
    return target;
  }

  /// Whether `of_format` made it. Any other target says only what a device accepts.
  bool is_format() const { return is_format_; }
  /// "onnx", or empty if unrestricted.
  const std::string& format() const { return format_; }
  /// For ONNX, the opset.
  int version() const { return version_; }

  /// Nothing if no version of the format can write the node.
  std::optional<int> first_version(const Node& node) const {
    return first_version_ ? first_version_(node) : 0;
  }

  /// Whether this version can write the node.
  bool has(const Node& node) const {
    const auto first = first_version(node);
    return first && *first <= version_;
  }

  /// The same format at another version.
  [[nodiscard]] Target at_version(int version) const {
    Target other = *this;
    other.version_ = version;
    return other;
  }

 private:
  std::string format_;
  int version_ = 0;
  FirstVersion first_version_;
  bool is_format_ = false;
};

}  // namespace graft
