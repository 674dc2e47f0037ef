#pragma once

// Reductions in terms of fewer kinds.

#include <graft/legalize/detail/sizes.hpp>
#include <graft/passes/catalogue/normalization_decompositions.hpp>

namespace graft::legal {
namespace detail {

struct Reducing : OnReals {
  static constexpr auto axes = or_absent(any<"axes">);
};

/// Gives a reduction the attributes of the one that was matched.
template <class Op>
inline constexpr auto as_root =
    [](const auto& match) { return Op{match.root()->keepdims, match.root()->noop_with_empty_axes}; };

/// The axes of a reduction, ascending. None if they are not known.
template <op::Reducer Kind>
Extents axes_of(Call<op::Reduce<Kind>> call) {
  const auto listed = call.input(1) ? known_integers(call.input(1)) : Extents();
  if (!listed || (listed->empty() && call->noop_with_empty_axes) || !call.input(0).shape().has_rank())
    return {};
  const std::vector<char> is_reduced = reduced_axes(*listed, call.input(0).shape().rank());
  Extents axes = first_axes(is_reduced.size());
  std::erase_if(axes, [&](std::int64_t axis) { return is_reduced[static_cast<std::size_t>(axis)] == 0; });
  return axes;
}

/// How many elements go into each of the result. Nothing unless that is static.
inline constexpr auto reduced_count = [](const auto& match) -> std::optional<double> {
  const Extents axes = axes_of(match.root());
  Dim count = 1;
  for (const std::int64_t axis : axes) count = count * match.root().input(0).shape()[axis];
  if (axes.empty() || count.constant().value_or(0) == 0) return std::nullopt;
  return static_cast<double>(*count.constant());
};

}  // namespace detail

/// For a static count, in a type whose sum cannot overflow where the mean does not.
struct MeanAsSumOfAxes : detail::Reducing {
  static constexpr auto pattern = call<op::ReduceMean>(x.where(detail::is_wide_float), axes);
  static constexpr auto replacement =
      call<op::ReduceSum>(x, axes).with(detail::as_root<op::ReduceSum>) / computed(detail::reduced_count);
};

/// For a static count.
struct SumAsMeanOfAxes : detail::Reducing {
  static constexpr auto pattern = call<op::ReduceSum>(x.where(detail::is_wide_float), axes);
  static constexpr auto replacement =
      call<op::ReduceMean>(x, axes).with(detail::as_root<op::ReduceMean>) * computed(detail::reduced_count);
};

/// The negative of the largest negative.
struct MinimumAsMaximum : detail::Reducing {
  static constexpr auto pattern = call<op::ReduceMin>(x, axes);
  static constexpr auto replacement =
      call<op::Neg>(call<op::ReduceMax>(call<op::Neg>(x), axes).with(detail::as_root<op::ReduceMax>));
};

/// sum(x * x)
struct SumSquareAsSum : detail::Reducing {
  static constexpr auto pattern = call<op::ReduceSumSquare>(x.where(detail::is_wide_float), axes);
  static constexpr auto replacement = call<op::ReduceSum>(x * x, axes).with(detail::as_root<op::ReduceSum>);
};

/// log(sum(x))
struct LogSumAsSum : detail::Reducing {
  static constexpr auto pattern = call<op::ReduceLogSum>(x.where(detail::is_wide_float), axes);
  static constexpr auto replacement =
      call<op::Log>(call<op::ReduceSum>(x, axes).with(detail::as_root<op::ReduceSum>));
};

/// The largest element is taken off first. It is clipped, since infinity less itself is NaN.
struct LogSumExpAsSum : detail::Reducing {
  static constexpr auto largest = bind<"largest">(call<op::Clip>(call<op::ReduceMax>(x, axes).with(
      [](Call<op::ReduceLogSumExp> old) { return op::ReduceMax{true, old->noop_with_empty_axes}; })));
  static constexpr auto pattern = call<op::ReduceLogSumExp>(x.where(detail::is_wide_float), axes);
  static constexpr auto replacement =
      call<op::Log>(
          call<op::ReduceSum>(call<op::Exp>(x - largest), axes).with(detail::as_root<op::ReduceSum>)) +
      call<op::ReduceMax>(largest, axes).with(detail::as_root<op::ReduceMax>);
};

/// The place of the largest negative.
struct ArgMinAsArgMax : detail::OnReals {
  static constexpr auto pattern = call<op::ArgMin>(x);
  static constexpr auto replacement = call<op::ArgMax>(call<op::Neg>(x)).with([](Call<op::ArgMin> old) {
    return op::ArgMax{old->axis, old->keepdims, old->select_last_index};
  });
};

/// A one at the place of the largest element.
struct HardmaxAsOneHot : detail::OnReals {
  static constexpr auto depth =
      computed([](Call<op::Hardmax> old) { return Shape{old.shape()[old->axis]}.extents(); });
  static constexpr auto values =
      computed([](Node old) { return detail::cast(detail::ints({0, 1}), old.element_type()); });
  static constexpr auto pattern = call<op::Hardmax>(x);
  static constexpr auto replacement =
      call<op::OneHot>(
          call<op::ArgMax>(x).with([](Call<op::Hardmax> old) { return op::ArgMax{old->axis, false}; }), depth,
          values)
          .with([](Call<op::Hardmax> old) { return op::OneHot{old->axis}; });
};

/// The last axes are made one, and multiplied by a column of ones. Other axes are moved there first.
struct SumAsMatMul {
  static constexpr auto pattern = call<op::ReduceSum>(any<"x">(is_float && detail::has_elements), rest<>);

  static bool rewrite(Call<op::ReduceSum> sum, Node x, Rewriter& rewriter) {
    const Extents axes = detail::axes_of(sum);
    if (axes.empty()) return rewriter.decline("the axes are not known");
    Extents order = detail::first_axes(x.shape().rank());
    for (const std::int64_t axis : axes) std::erase(order, axis);
    order.insert(order.end(), axes.begin(), axes.end());
    const std::int64_t count = *(x.shape().element_count() / sum.shape().element_count()).constant();
    const Extents column{count, 1};
    if (detail::is_too_large_to_make(x.element_type(), column))
      return rewriter.decline(detail::size_objection(x.element_type(), column));
    Node rows = detail::moved_to_order(rewriter, x, order);
    if (axes.size() > 1) rows = detail::reshaped(rewriter, rows, {-1, count});
    const Node sums = rewriter.call<op::MatMul>(rows, Tensor::filled(x.element_type(), column, 1));
    return rewriter.replace(detail::moved_to_extents(rewriter, sums, *sum.shape().extents()));
  }
};

/// Each axis is folded in half until one element is left.
template <class Reduction, class Pair>
struct ReduceByHalves {
  static constexpr std::string_view name = "ReduceByHalves";
  static constexpr auto pattern = call<Reduction>(any<"x">(is_float), rest<>);

  static bool rewrite(Call<Reduction> call, Node x, Rewriter& rewriter) {
    const Extents axes = detail::axes_of(call);
    for (const std::int64_t axis : axes) {
      std::vector<Node> left_over;
      std::int64_t size = x.shape()[axis].constant().value_or(0);
      if (size == 0) return rewriter.decline("axis ", axis, " has no static size, or is empty");
      for (; size > 1; size /= 2) {
        if (size % 2 != 0) left_over.push_back(detail::part_of(rewriter, x, axis, size - 1, size));
        const Node first = detail::part_of(rewriter, x, axis, 0, size / 2);
        x = rewriter.call<Pair>(first, detail::part_of(rewriter, x, axis, size / 2, size / 2 * 2));
      }
      left_over.push_back(x);
      x = detail::joined<Pair>(rewriter, left_over);
    }
    if (axes.empty()) return rewriter.decline("the axes are not known");
    return rewriter.replace(call->keepdims ? x : rewriter.call<op::Squeeze>(x, detail::ints(axes)));
  }
};

/// ReduceMax as Max.
using MaximumByHalves = ReduceByHalves<op::ReduceMax, op::Max>;
/// ReduceSum as Add.
using SumByHalves = ReduceByHalves<op::ReduceSum, op::Add>;
/// ReduceProd as Mul.
using ProductByHalves = ReduceByHalves<op::ReduceProd, op::Mul>;

/// Each element takes in the one before it, then the one two before, then four.
template <class Cumulation, class Pair, int Neutral>
struct CumulateByDoubling {
  static constexpr std::string_view name = "CumulateByDoubling";
  static constexpr auto pattern =
      call<Cumulation>(any<"x">(has_static_rank && (is_integer || detail::is_wide_float)), constant<"along">);

  static bool rewrite(Call<Cumulation> call, Node x, Constant along, Rewriter& rewriter) {
    const std::size_t rank = x.shape().rank(), axis = normalize_axis(along->at<std::int64_t>(0), rank);
    const std::int64_t size = x.shape().dims()[axis].constant().value_or(0);
    if (size == 0) return rewriter.decline("the axis has no static size, or is empty");
    if (size > INT64_MAX / 2) return rewriter.decline("the axis is too long to double");
    const auto shifted = [&](Node value, std::int64_t distance) {
      Extents pads(2 * rank);
      pads[call->reverse ? rank + axis : axis] = distance;
      const std::int64_t start = call->reverse ? distance : 0;
      const Node padded = rewriter.call<op::Pad>(value, detail::ints(pads), Neutral);
      return detail::part_of(rewriter, padded, static_cast<std::int64_t>(axis), start, start + size);
    };
    if (call->exclusive) x = shifted(x, 1);
    for (std::int64_t distance = 1; distance < size; distance *= 2)
      x = rewriter.call<Pair>(x, shifted(x, distance));
    return rewriter.replace(x);
  }
};

/// CumSum as Add.
using CumSumByDoubling = CumulateByDoubling<op::CumSum, op::Add, 0>;
/// CumProd as Mul.
using CumProdByDoubling = CumulateByDoubling<op::CumProd, op::Mul, 1>;

/// Likewise, with the logarithm of a sum of two exponentials for each pair.
struct LogCumSumExpByDoubling {
  static constexpr auto pattern = call<op::LogCumSumExp>(any<"x">(has_static_rank && detail::is_wide_float));

  static bool rewrite(Call<op::LogCumSumExp> call, Node x, Rewriter& rewriter) {
    const std::int64_t axis = call->axis, size = x.shape()[axis].constant().value_or(0);
    if (size == 0) return rewriter.decline("the axis has no static size, or is empty");
    if (size > INT64_MAX / 2) return rewriter.decline("the axis is too long to double");
    for (std::int64_t distance = 1; distance < size; distance *= 2) {
      const Node own = detail::part_of(rewriter, x, axis, distance, size),
                 earlier = detail::part_of(rewriter, x, axis, 0, size - distance);
      // Two infinities that are alike have no difference.
      const Node gap = rewriter.call<op::Where>(rewriter.call<op::Equal>(own, earlier), 0,
                                                rewriter.call<op::Abs>(rewriter.call<op::Sub>(own, earlier)));
      const Node more = rewriter.call<op::Log1p>(rewriter.call<op::Exp>(rewriter.call<op::Neg>(gap)));
      x = rewriter.call(op::Concat{axis}, detail::part_of(rewriter, x, axis, 0, distance),
                        rewriter.call<op::Add>(rewriter.call<op::Max>(own, earlier), more));
    }
    return rewriter.replace(x);
  }
};

/// The place of the least negative.
struct ArgMaxAsArgMin : detail::OnReals {
  static constexpr auto pattern = call<op::ArgMax>(x);
  static constexpr auto replacement = call<op::ArgMin>(call<op::Neg>(x)).with([](Call<op::ArgMax> old) {
    return op::ArgMin{old->axis, old->keepdims, old->select_last_index};
  });
};

/// OpenVINO's, sorted by value, and with no more than the axis has.
struct SelectionAsTopK {
  static constexpr auto pattern = call<op::ov::TopK>(any<"x">(has_static_rank), any<"k">)
                                      .where(has_attribute(&op::ov::TopK::sort, op::ov::TopKOrder::value));

  static bool rewrite(Call<op::ov::TopK> old, Node x, Node k, Rewriter& rewriter) {
    // OpenVINO gives the whole axis for a k beyond it.
    const auto known = old.type().members()[0].shape()[old->axis].constant();
    const Node count =
        known ? Node(rewriter.constant(detail::ints({*known})))
              : rewriter.call<op::Min>(
                    detail::reshaped(rewriter, detail::in_type(rewriter, k, ElementType::i64), {1}),
                    detail::size_of_axis(rewriter, x, old->axis));
    const Node best = rewriter.call(op::TopK{old->axis, old->largest}, x, count);
    return rewriter.replace(rewriter.call<op::MakeTuple>(
        rewriter.element(best, 0), detail::in_type(rewriter, rewriter.element(best, 1), old->index_type)));
  }
};

/// The rules that replace reductions by other kinds of reduction. The list may grow.
using ReductionRules =
    GraphRewrite<MeanAsSumOfAxes, SumAsMeanOfAxes, MinimumAsMaximum, SumSquareAsSum, LogSumAsSum,
                 LogSumExpAsSum, ArgMinAsArgMax, HardmaxAsOneHot, SumAsMatMul, MaximumByHalves, SumByHalves,
                 ProductByHalves, CumSumByDoubling, CumProdByDoubling, LogCumSumExpByDoubling, ArgMaxAsArgMin,
                 SelectionAsTopK>;

}  // namespace graft::legal
