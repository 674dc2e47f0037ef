#pragma once

#include <graft/ir/func_graph.hpp>
#include <graft/ir/target.hpp>
#include <memory>

namespace graft {

/// Owns a graph and everything nested in it. Handles stay valid when a Model is moved. To copy one, `clone`
/// it. Any number of threads may read a model, but one that edits it must be alone.
class Model {
 public:
  /// An empty graph with an unrestricted target.
  Model() = default;

  FuncGraph graph() const { return detail::Access::handle(*store().graphs.front()); }

  const Target& target() const { return store().target; }
  void set_target(Target target) { store().target = std::move(target); }

  /// Where a reader keeps its source record: what only a round trip needs. It follows the model through
  /// `clone`.
  UserData& user_data() { return store().user_data; }
  const UserData& user_data() const { return store().user_data; }

 private:
  detail::Store& store() const {
    if (!store_) detail::fail("the model has been moved from");
    return *store_;
  }

  std::unique_ptr<detail::Store> store_ = std::make_unique<detail::Store>();
};

}  // namespace graft
