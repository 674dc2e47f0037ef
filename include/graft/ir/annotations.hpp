#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graft {

/// The format, operator name and version under which a file had a node. Writers keep to it, and version
/// conversions change it. The views must outlive the model, as string literals do. All are empty for a node
/// made in code.
struct Spelling {
  /// The format's name, such as "onnx".
  std::string_view format = {};
  /// The operator's name in that format.
  std::string_view op = {};
  /// The operator's version in that format.
  int version = 0;

  friend bool operator==(const Spelling&, const Spelling&) = default;
};

/// Notes that a file keeps on a node. A replacement inherits them from the nodes it replaces.
struct Metadata {
  struct Property {
    std::string key;
    std::string value;

    friend bool operator==(const Property&, const Property&) = default;
  };

  std::string doc = {};
  std::vector<Property> properties = {};
};

/// Where a node came from. It follows the node through copies and rewrites, and each adds a line to the
/// trace.
struct DebugInfo {
  /// Such as "model.py:12".
  std::string location = {};
  /// Oldest first, such as `copied from #7` and `FuseGelu replaced #9`.
  std::vector<std::string> trace = {};
};

/// The kernel that a back end chose for a node. A back end derives from this to keep more.
struct KernelInfo {
  std::string name;

  explicit KernelInfo(std::string kernel_name) : name(std::move(kernel_name)) {}
  virtual ~KernelInfo() = default;
};

}  // namespace graft
