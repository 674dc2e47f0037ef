#pragma once

#include <graft/runtime/detail/lowering/expansions.hpp>

namespace graft::detail::fast {

/// PyTorch writes whole rows with an index for each of their elements. A ScatterND needs one for each row.
struct ScatterWholeRows {
  static constexpr auto pattern =
      call<op::ScatterElements>(
          pattern::any<"data">,
          call<op::Expand>(pattern::any<"rows">(pattern::has_static_rank), pattern::any<>),
          pattern::any<"updates">)
          .where(on_known_ranks);

  static bool rewrite(Call<op::ScatterElements> root, Node data, Node rows, Node updates,
                      Rewriter& rewriter) {
    const std::size_t rank = data.shape().rank();
    if (root->reduction != op::ScatterReduction::none || !rows.shape().has_rank(rank) ||
        normalize_axis(root->axis, rank) != 0)
      return rewriter.decline("it does not replace along the first axis");
    for (Index axis = 1; axis < static_cast<Index>(rank); ++axis) {
      if (!rows.shape()[axis].is(1) || equal(updates.shape()[axis], data.shape()[axis]) != Truth::yes)
        return rewriter.decline("the rows may not be whole");
    }
    const Node sizes = rewriter.call(op::Concat{0}, rewriter.call(op::Shape{0, 1}, updates), ints({1}));
    const Node indices = rewriter.call<op::Expand>(rewriter.call(op::Flatten{1}, rows), sizes);
    return rewriter.replace(labeled(rewriter.call(op::ScatterND{}, data, indices, updates), root));
  }
};

}  // namespace graft::detail::fast
