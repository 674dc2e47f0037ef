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
class Model {
 public:
  /// An empty graph with an unrestricted target.
  Model() = default;

  FuncGraph graph() const { return detail::ir::Access::handle(*store().graphs.front()); }

  /// The nodes that rules may make.
  const Target& target() const { return store().target; }

  /// A device's target leaves `format()` alone, while that of a file format becomes it too.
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

  /// Where a reader keeps its source record: what only a round trip needs. It follows the model through
  /// `clone`.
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
