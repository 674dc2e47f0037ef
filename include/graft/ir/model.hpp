#pragma once

#include <graft/ir/func_graph.hpp>
#include <graft/ir/target.hpp>
#include <memory>

namespace graft {
namespace detail::ir {

struct FileFormat {
  Target target;
};

}  // namespace detail::ir

/// Owns a graph and everything nested in it. Handles stay valid when a Model is moved. To copy one, `clone`
/// it. Any number of threads may read a model, but one that edits it must be alone.
///
/// A dropped node's tensor is freed at once, but the node's own hundred or so bytes only with the model.
/// After very many edits, `clone` gives a compact copy.
class Model {
 public:
  /// An empty graph with an unrestricted target.
  Model() = default;

  /// The outermost graph, whose parameters and outputs are the model's.
  FuncGraph graph() const { return detail::ir::Access::handle(*store().graphs.front()); }

  /// The calls that rules may make. It is the same as `format()` until `set_target` is given a device's.
  const Target& target() const { return store().target; }

  /// Restricts what rules may make. A file format's target, such as `onnx::target(17)`, also becomes
  /// `format()`, while a device's leaves that alone.
  void set_target(Target target) {
    if (target.is_format()) user_data().set(detail::ir::FileFormat{target});
    store().target = std::move(target);
  }

  /// The format and version that the model is written in. Unrestricted if it has been given none.
  const Target& format() const {
    static const Target none;
    const auto* file = user_data().get<detail::ir::FileFormat>();
    return file != nullptr ? file->target : none;
  }

  /// For readers and version conversions. The target follows, unless it is a device's.
  void set_format(Target format) {
    if (target().is_format() || target().format().empty()) store().target = format;
    user_data().set(detail::ir::FileFormat{std::move(format)});
  }

  /// Values attached to the model. A reader keeps here what it needs only to write the file again. They
  /// follow the model through `clone`.
  UserData& user_data() { return store().user_data; }
  const UserData& user_data() const { return store().user_data; }

 private:
  detail::ir::Store& store() const {
    if (!store_) detail::fail("the model has been moved from");
    return *store_;
  }

  std::unique_ptr<detail::ir::Store> store_ = std::make_unique<detail::ir::Store>();
};

}  // namespace graft
