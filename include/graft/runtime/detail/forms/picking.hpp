#pragma once

// Gather and GatherND, as slices to pick.

#include <graft/runtime/detail/forms/movement.hpp>

namespace graft::detail::fast {

inline bool has_usual_indices(const Request& request) {
  const ElementType type = request[1].type.element_type();
  return has_usual_width(request[0]) && (type == ElementType::i64 || type == ElementType::i32);
}

/// Each of `picks` tuples of indices, into axes of `sizes`, picks `slice` elements from each of `outer`
/// planes.
struct Picking {
  Extents sizes;
  Index outer, picks, slice;

  static std::optional<Picking> of(const op::Gather& op, const Request& request) {
    return along(request, normalize_axis(op.axis, request[0].extents.size()), 1);
  }

  static std::optional<Picking> of(const op::GatherND& op, const Request& request) {
    if (op.batch_dims != 0) return {};
    return along(request, 0, static_cast<std::size_t>(request[1].extents.back()));
  }

 private:
  static std::optional<Picking> along(const Request& request, std::size_t axis, std::size_t count) {
    if (!has_usual_indices(request)) return {};
    const std::span<const std::int64_t> all(request[0].extents), picked = all.subspan(axis, count);
    return Picking{{picked.begin(), picked.end()},
                   product_of(all.first(axis)),
                   request[1].size() / static_cast<Index>(count),
                   product_of(all.subspan(axis + count))};
  }
};

}  // namespace graft::detail::fast
