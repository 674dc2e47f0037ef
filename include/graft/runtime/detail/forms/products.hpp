#pragma once

#include <graft/ops/matrix.hpp>
#include <graft/runtime/detail/forms/walk.hpp>

namespace graft::detail::fast {

/// A MatMul as a batch of products. With one B for all, A's batch is just more rows.
struct MatrixProducts {
  Index k, n, m;
  /// Its arrays count the matrices of A and of B.
  Walk items;

  explicit MatrixProducts(const Request& request)
      : k(request[0].extents.back()),
        n(request[1].extents.size() == 1 ? 1 : request[1].extents.back()),
        m(request[1].extents.size() <= 2   ? request[0].size() / k
          : request[0].extents.size() == 1 ? 1
                                           : request[0].extents.end()[-2]),
        items(
            walk_of(batch_of(request[1]).empty() ? Extents() : batch_of(request[0]), batch_of(request[1]))) {}

 private:
  static Extents batch_of(const Value& x) {
    return {x.extents.begin(), x.extents.end() - std::min<Index>(std::ssize(x.extents), 2)};
  }

  static Walk walk_of(const Extents& a, const Extents& b) {
    const Extents batch = *broadcast(Shape(a), Shape(b)).extents();
    return {batch, {broadcast_layout(a, batch.size()).strides, broadcast_layout(b, batch.size()).strides}};
  }
};

}  // namespace graft::detail::fast
