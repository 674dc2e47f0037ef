#pragma once

// Movement in views of at most four axes.

#include <graft/legalize/detail/building.hpp>
#include <graft/passes/detail/reshaping.hpp>

namespace graft::legal {

/// A Transpose of many axes between Reshapes, as Transposes that each swap two neighbouring blocks of axes.
struct TransposeInBlocks {
  static constexpr auto has_many_axes = predicate(
      "more than four axes", [](Node node) { return node.shape().has_rank() && node.shape().rank() > 4; });
  static constexpr auto wide =
      call<op::Transpose>(optional<op::Reshape>(any<"x">, any<>)).where(has_many_axes);
  static constexpr auto pattern = call<op::Reshape>(bind<"transpose">(wide), any<>);

  static bool rewrite(Node root, Call<op::Transpose> transpose, Node x, Rewriter& rewriter) {
    const Extents wanted = detail::axis_order(transpose);
    Extents order = detail::first_axes(wanted.size());
    const auto size_of = [&](auto first, auto end) {
      Dim size = 1;
      for (; first != end; ++first) size = size * transpose.input(0).shape()[*first];
      return size.constant().value_or(0);
    };
    while (order != wanted) {
      const auto [place, next] = std::mismatch(order.begin(), order.end(), wanted.begin());
      const auto block = std::find(place, order.end(), *next);
      const auto end = std::mismatch(block, order.end(), next).first;
      const Extents view{-1, size_of(place, block), size_of(block, end), size_of(end, order.end())};
      if (std::count(view.begin(), view.end(), 0) != 0)
        return rewriter.decline("an axis that moves has no static size, or is empty");
      x = rewriter.call(op::Transpose{{0, 2, 1, 3}}, rewriter.call<op::Reshape>(x, detail::ints(view)));
      std::rotate(place, block, end);
    }
    const Node result = detail::reshaped_by_constant(rewriter, x, root.shape());
    return result ? rewriter.replace(result) : rewriter.decline("no constant gives ", root.shape());
  }
};

/// A Gather that repeats each place equally often, as a Resize by a whole factor does, is a Concat of a view.
struct RepeatingAsConcat {
  static constexpr auto pattern =
      call<op::Gather>(any<"x">(has_static_rank), constant<"indices">(has_rank(1)));

  static bool rewrite(Call<op::Gather> gather, Node x, Constant indices, Rewriter& rewriter) {
    const Extents all = indices->to_vector<std::int64_t>();
    const auto copies = static_cast<std::size_t>(std::count(all.begin(), all.end(), 0));
    if (copies < 2 || copies > 64 ||
        !x.shape()[gather->axis].is(std::ssize(all) / static_cast<std::int64_t>(copies)) ||
        all.size() % copies != 0)
      return false;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (all[i] != static_cast<std::int64_t>(i / copies)) return false;
    }
    const std::span later =
        std::span(x.shape().dims()).subspan(normalize_axis(gather->axis, x.shape().rank()) + 1);
    const std::int64_t run = detail::product(later).constant().value_or(0);
    if (run == 0) return rewriter.decline("a later axis has no static size, or is empty");
    const Node view = rewriter.call<op::Reshape>(x, detail::ints({-1, 1, run}));
    const Node result = detail::reshaped_by_constant(
        rewriter, rewriter.call(op::Concat{1}, std::vector(copies, view)), gather.shape());
    return result ? rewriter.replace(result) : rewriter.decline("no constant gives ", gather.shape());
  }
};

/// The rules that replace calls that move elements by ones on at most four axes. The list may grow.
using RankRules = GraphRewrite<TransposeInBlocks, RepeatingAsConcat>;

}  // namespace graft::legal
