#pragma once

// Rules that turn a reduction over neighbouring axes into a pool.

#include <graft/ops/channels_last.hpp>
#include <graft/ops/pooling.hpp>
#include <graft/ops/reduction.hpp>
#include <graft/passes/detail/static_moves.hpp>
#include <graft/passes/detail/stored_values.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// An image, and the window whose pooling of it reduces the axes from `first` up to `end`.
struct PoolingView {
  Extents image;
  Extents kernel;

  PoolingView(const Extents& extents, std::size_t first, std::size_t end, bool channels_last) {
    const std::size_t height = channels_last ? 1 : 2;
    if (extents.size() == 4 && first >= height && end <= height + 2) {
      image = extents;
      kernel = {first == height ? extents[height] : 1, end == height + 2 ? extents[height + 1] : 1};
      return;
    }
    kernel = {size_between(extents, first, end), 1};
    image = {size_between(extents, 0, first), kernel[0], size_between(extents, end)};
    image.insert(image.begin() + (channels_last ? 2 : 1), 1);
  }
};

template <class Pool>
Node pool_with_kernel(Builder& builder, Node image, const Extents& kernel) {
  Pool pool;
  pool.kernel_shape = kernel;
  return builder.call(pool, image);
}

inline bool pool_axes(op::Reducer kind, std::size_t first, std::size_t end, Rewriter& rewriter) {
  const Node x = rewriter.root().input(0);
  const ElementType type = x.element_type();
  const Extents extents = *x.shape().extents();
  const Extents result = *rewriter.root().shape().extents();
  const std::int64_t count = size_between(extents, first, end);
  if (count == 1) return rewriter.replace(moved_to_extents(rewriter, x, result));
  if (count > largest_window_setting) return rewriter.decline("no kernel has ", count, " elements");
  // Runtimes pool wider integers as floats, if at all.
  if (!is_floating(type) && bit_width(type) != 8) return rewriter.decline("there is no pool for ", type);

  const std::string& format = rewriter.target().format();
  const bool channels_last = format == "tflite" || format == "circle";
  const PoolingView view(extents, first, end, channels_last);
  const auto maximum =
      channels_last ? pool_with_kernel<op::ChannelsLastMaxPool> : pool_with_kernel<op::MaxPool>;
  const auto mean =
      channels_last ? pool_with_kernel<op::ChannelsLastAveragePool> : pool_with_kernel<op::AveragePool>;
  const Node image = moved_to_extents(rewriter, x, view.image);
  Node pooled = (kind == op::Reducer::max ? maximum : mean)(rewriter, image, view.kernel);
  if (kind == op::Reducer::sum) {
    const Node factor = finite_constant(rewriter, Tensor::scalar(count), type);
    if (!factor) return rewriter.decline(type, " cannot hold ", count);
    pooled = rewriter.call<op::Mul>(pooled, factor);
  }
  return rewriter.replace(moved_to_extents(rewriter, pooled, result));
}

}  // namespace detail

/// The rule for one kind of reduction. On TFLite and Circle its pools are channels-last.
template <op::Reducer Kind>
  requires(Kind == op::Reducer::mean || Kind == op::Reducer::sum || Kind == op::Reducer::max)
struct ConvertReduceBase {
  static constexpr std::string_view name = Kind == op::Reducer::mean  ? "ConvertReduceMeanToPooling"
                                           : Kind == op::Reducer::sum ? "ConvertReduceSumToPooling"
                                                                      : "ConvertReduceMaxToPooling";
  static constexpr Synopsis synopsis =
      Kind == op::Reducer::mean  ? Synopsis{"ReduceMean over neighbouring axes", "AveragePool"}
      : Kind == op::Reducer::sum ? Synopsis{"ReduceSum over neighbouring axes", "AveragePool * count"}
                                 : Synopsis{"ReduceMax over neighbouring axes", "MaxPool", Exactness::exact};
  static constexpr auto pattern = call<op::Reduce<Kind>>(any<>(has_static_shape), or_absent(constant<>));

  static bool rewrite(Call<op::Reduce<Kind>> reduction, Rewriter& rewriter) {
    const Node x = reduction.input(0);
    const ElementType type = x.element_type();
    if (!is_floating(type) && (Kind != op::Reducer::max || !is_integral(type)))
      return rewriter.decline("a pool does not reduce ", type, " in that way");
    const Node listed = reduction.input(1);
    auto axes = listed ? known_integers(listed) : Extents();
    if (!axes) return rewriter.decline("the axes are not known");
    if (axes->empty() && !reduction->noop_with_empty_axes) axes = detail::first_axes(x.shape().rank());
    if (axes->empty()) return rewriter.replace(x);
    const Dim count = x.shape().element_count();
    if (!count.is_constant() || count.is(0)) return rewriter.decline("there are no elements, or too many");

    std::vector<std::size_t> sorted;
    for (const std::int64_t axis : *axes) sorted.push_back(normalize_axis(axis, x.shape().rank()));
    std::sort(sorted.begin(), sorted.end());
    for (std::size_t i = 1; i < sorted.size(); ++i) {
      if (sorted[i] != sorted[i - 1] + 1) return rewriter.decline("the axes are not distinct neighbours");
    }
    return detail::pool_axes(Kind, sorted.front(), sorted.back() + 1, rewriter);
  }
};

/// ReduceMean becomes AveragePool.
using ConvertReduceMeanToPooling = ConvertReduceBase<op::Reducer::mean>;
/// ReduceMax becomes MaxPool.
using ConvertReduceMaxToPooling = ConvertReduceBase<op::Reducer::max>;
/// ReduceSum becomes AveragePool and a product.
using ConvertReduceSumToPooling = ConvertReduceBase<op::Reducer::sum>;

/// All three in one sweep.
using ConvertReduceToPooling =
    GraphRewrite<ConvertReduceMeanToPooling, ConvertReduceMaxToPooling, ConvertReduceSumToPooling>;

}  // namespace graft::passes
