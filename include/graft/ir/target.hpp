#pragma once

#include <functional>
#include <optional>
#include <string>

namespace graft {

class Node;

/// The calls that a file format or a device supports as one native operator. A rule whose result the model's
/// target lacks does not fire, so a rewritten model loads wherever the original did. A reader sets the
/// target, and `Model::set_target` takes any of these:
///
///     model.set_target(onnx::target(17));  // likewise tflite::target and openvino::target
///     model.set_target(DeviceTarget::of<TypeList<op::Conv, op::Relu>>("acme"));
///     model.set_target(Target("acme", 1, [](const Node& node) -> std::optional<int> {
///       if (node.is<op::Erf>()) return std::nullopt;
///       return 1;
///     }));
///     model.set_target(Target());  // no restriction
class Target {
 public:
  /// Is asked about each new call or constant. It returns the first version that supports the node, or
  /// nothing if no version does.
  using FirstVersion = std::function<std::optional<int>(const Node&)>;

  /// A target that allows every node.
  Target() = default;
  /// A device's target, which has the nodes whose first version is at most `version`. `format` is its name in
  /// messages. It must not be empty, since that would mean no restriction.
  Target(std::string format, int version, FirstVersion first_version)
      : format_(std::move(format)), version_(version), first_version_(std::move(first_version)) {}

  /// The target of a file format itself. A model that gets it is written in that format, at that version.
  static Target of_format(std::string format, int version, FirstVersion first_version) {
    Target target(std::move(format), version, std::move(first_version));
    target.is_format_ = true;
    return target;
  }

  /// Whether this is a file format's target, made by `of_format`, and not a device's.
  bool is_format() const { return is_format_; }
  /// The name of the format or device, such as "onnx". Empty if there is no restriction.
  const std::string& format() const { return format_; }
  /// The version of the format. For ONNX, that is the opset.
  int version() const { return version_; }

  /// The first version that supports the node, or nothing if none does.
  std::optional<int> first_version(const Node& node) const {
    return first_version_ ? first_version_(node) : 0;
  }

  /// Whether this version supports the node.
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
