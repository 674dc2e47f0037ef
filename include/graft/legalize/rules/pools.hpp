#pragma once

// Pools in terms of plainer ones, of convolutions and of reductions.

#include <graft/legalize/detail/building.hpp>
#include <graft/legalize/detail/levels.hpp>
#include <graft/legalize/detail/windows.hpp>

namespace graft::legal {

/// Over all spatial axes.
struct GlobalPoolAsReduction {
  static constexpr auto pattern = call<op::GlobalAveragePool, op::GlobalMaxPool>(any<"x">(has_static_rank));

  static bool rewrite(Node pool, Node x, Rewriter& rewriter) {
    if (x.shape().rank() < 3) return rewriter.decline("there is no spatial axis");
    const Tensor axes = detail::ints(detail::axes_from(2, x));
    return rewriter.replace(pool.is<op::GlobalMaxPool>() ? Node(rewriter.call<op::ReduceMax>(x, axes))
                                                         : rewriter.call<op::ReduceMean>(x, axes));
  }
};

/// A Pad comes first. After a Relu it adds zeros, which more kernels can, and which any quantisation has.
struct MaxPoolWithoutPads {
  static constexpr auto pattern = call<op::MaxPool>(any<"x">(is_float));

  static bool rewrite(Call<op::MaxPool> old, Node x, Rewriter& rewriter) {
    const auto window = detail::PlainWindow::of(old);
    if (!window) return detail::decline_dynamic_window(rewriter);
    const Extents pads = window->pads_with_overhang();
    if (detail::PlainWindow::is_all(pads, 0)) return false;
    const auto levels = x.is<op::DequantizeLinear>() ? detail::LinearLevels::of(x) : std::nullopt;
    const bool starts_at_zero =
        levels ? !levels->quantization.is_per_axis() && levels->real_at(levels->lowest()) == 0
               : x.is<op::Relu>();
    if (levels && !starts_at_zero) return rewriter.decline("no level is -inf");
    const op::MaxPool pool{
        .dilations = window->dilations, .kernel_shape = window->kernel, .strides = window->strides};
    return rewriter.replace(
        rewriter.call(pool, detail::padded_image(rewriter, x, pads, starts_at_zero ? 0 : -HUGE_VAL)));
  }
};

/// For any size of image: less than a stride more of padding has the window stop as often.
struct MaxPoolWithoutCeiling {
  static constexpr auto pattern =
      call<op::MaxPool>(any<"x">).where(has_attribute(&op::MaxPool::ceil_mode, true) &&
                                        has_attribute(&op::MaxPool::auto_pad, op::AutoPad::not_set));

  static bool rewrite(Call<op::MaxPool> old, Node x, Rewriter& rewriter) {
    const detail::Window window = detail::Window::of(*old);
    op::MaxPool pool = *old;
    pool.ceil_mode = false;
    const std::size_t rank = pool.kernel_shape.size();
    pool.pads.resize(2 * rank);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      pool.pads[rank + axis] += window.stride(axis) - 1;
      if (pool.pads[rank + axis] >= pool.kernel_shape[axis])
        return rewriter.decline("a window might hold only padding");
    }
    return rewriter.replace(rewriter.call(pool, x));
  }
};

/// The window stops everywhere, and a Slice keeps the places that it did.
template <class Pool>
struct PoolWithoutStrides {
  static constexpr std::string_view name = "PoolWithoutStrides";
  static constexpr auto pattern = call<Pool>(any<"x">);

  static bool rewrite(Call<Pool> old, Node x, Rewriter& rewriter) {
    const auto window = detail::PlainWindow::of(old);
    if (!window) return detail::decline_dynamic_window(rewriter);
    if (window->is_all(window->strides, 1)) return false;
    if (detail::SlidingLayer(old).counts_padding() && !window->is_all(window->overhang, 0))
      return rewriter.decline("a window overhangs the padding that it counts");
    Pool pool = *old;
    pool.auto_pad = op::AutoPad::not_set;
    pool.ceil_mode = false;
    pool.pads = window->pads_with_overhang();
    pool.strides = {};
    return rewriter.replace(rewriter.call<op::Slice>(
        detail::labeled(rewriter.call(pool, x), old), detail::ints(Extents(window->rank(), 0)),
        detail::ints(Extents(window->rank(), INT64_MAX)), detail::ints(detail::axes_from(2, old)),
        detail::ints(window->strides)));
  }
};

/// For a MaxPool.
using MaxPoolWithoutStrides = PoolWithoutStrides<op::MaxPool>;
/// For an AveragePool.
using AveragePoolWithoutStrides = PoolWithoutStrides<op::AveragePool>;

/// The larger of the maxima over two halves of the window. A window of one tap is a Slice.
struct MaxPoolInHalves {
  static constexpr auto pattern = call<op::MaxPool>(any<"x">(is_float));

  static bool rewrite(Node pool, Node x, Rewriter& rewriter) {
    const auto window = detail::PlainWindow::of(pool);
    if (!window) return detail::decline_dynamic_window(rewriter);
    const Node padded = detail::padded_image(rewriter, x, window->pads_with_overhang(), -HUGE_VAL);
    std::vector<Node> maxima;
    for (const std::vector<detail::Taps>& taps : detail::in_halves(*window)) {
      op::MaxPool half{.dilations = window->dilations, .strides = window->strides};
      for (const detail::Taps& along : taps) half.kernel_shape.push_back(along.count);
      maxima.push_back(rewriter.call(half, detail::seen_by(rewriter, padded, *window, taps, false)));
    }
    if (maxima.empty())
      maxima.push_back(
          detail::seen_by(rewriter, padded, *window, std::vector<detail::Taps>(window->rank()), true));
    return rewriter.replace(detail::joined<op::Max>(rewriter, maxima));
  }
};

/// One pool of another, whose windows overlap by one tap. The first takes as much of the padding as it can.
struct MaxPoolAsTwo {
  static constexpr auto pattern = call<op::MaxPool>(any<"x">);

  static bool rewrite(Node pool, Node x, Rewriter& rewriter) {
    const auto window = detail::PlainWindow::of(pool);
    if (!window) return detail::decline_dynamic_window(rewriter);
    const Extents& kernel = window->kernel;
    if (*std::max_element(kernel.begin(), kernel.end()) < 3 || !window->is_all(window->dilations, 1))
      return false;
    op::MaxPool first, second{.pads = window->pads_with_overhang(), .strides = window->strides};
    for (const std::int64_t taps : kernel) {
      first.kernel_shape.push_back(taps / 2 + 1);
      second.kernel_shape.push_back(taps - taps / 2);
    }
    for (std::size_t i = 0; i < second.pads.size(); ++i) {
      if (second.pads[i] >= kernel[i % kernel.size()]) return rewriter.decline("a window holds only padding");
      first.pads.push_back(std::min(second.pads[i], first.kernel_shape[i % kernel.size()] - 1));
      second.pads[i] -= first.pads[i];
    }
    return rewriter.replace(rewriter.call(second, rewriter.call(first, x)));
  }
};

/// A depthwise convolution. Where windows count different numbers of elements, a factor for each place
/// follows.
struct AveragePoolAsConv {
  static constexpr auto pattern = call<op::AveragePool>(any<"x">(is_float && has_static_dim(1)));

  static bool rewrite(Call<op::AveragePool> pool, Node x, Rewriter& rewriter) {
    const auto window = detail::PlainWindow::of(pool);
    if (!window) return detail::decline_dynamic_window(rewriter);
    Extents weights = window->kernel;
    weights.insert(weights.begin(), {*x.shape()[1].constant(), 1});
    if (detail::is_too_large_to_make(x.element_type(), weights))
      return rewriter.decline(detail::size_objection(x.element_type(), weights));
    const auto means = [&](Node image) {
      Extents sizes = window->kernel;
      sizes.insert(sizes.begin(), {*image.shape()[1].constant(), 1});
      const op::Conv conv{.dilations = window->dilations,
                          .group = sizes[0],
                          .pads = window->pads_with_overhang(),
                          .strides = window->strides};
      return rewriter.call(
          conv, image,
          Tensor::filled(x.element_type(), sizes, 1 / static_cast<double>(element_count(window->kernel))));
    };
    if (window->is_all(window->overhang, 0) && (pool->count_include_pad || window->is_all(window->pads, 0)))
      return rewriter.replace(means(x));
    std::vector<Dim> plane = x.shape().dims();
    plane[0] = plane[1] = 1;
    if (!Shape(plane).is_static())
      return rewriter.decline("the windows differ, and the image has no static size");
    const Extents pixels = *Shape(plane).extents();
    if (detail::is_too_large_to_make(x.element_type(), pixels))
      return rewriter.decline(detail::size_objection(x.element_type(), pixels));
    const Node ones = rewriter.constant(Tensor::filled(x.element_type(), pixels, 1));
    const Node wanted = rewriter.call(*pool, ones);
    const Node factors = rewriter.call<op::Div>(wanted, means(ones));
    return rewriter.replace(rewriter.call<op::Mul>(means(x), factors));
  }
};

/// The root of the sum of the powers, which is their mean times the size of the window.
struct LpPoolAsAveragePool {
  static constexpr auto pattern =
      call<op::LpPool>(any<"x">(detail::is_wide_float)).where(has_attribute(&op::LpPool::ceil_mode, false));

  static bool rewrite(Call<op::LpPool> pool, Node x, Rewriter& rewriter) {
    auto mean = detail::with_window_of<op::AveragePool>(*pool);
    mean.count_include_pad = true;
    const detail::Window window = detail::Window::of(*pool);
    for (std::size_t axis = 0; axis < pool->kernel_shape.size() && !window.pads_to_same(); ++axis) {
      const Dim room =
          x.shape()[static_cast<std::int64_t>(axis) + 2] + window.pad_before(axis) + window.pad_after(axis);
      if (at_most(window.reach(axis, pool->kernel_shape[axis]), room) == Truth::no)
        return rewriter.decline("a window is longer than its axis");
    }
    if (pool->p < 1) return rewriter.decline("p is ", pool->p);
    const Node powers = rewriter.call<op::Pow>(rewriter.call<op::Abs>(x), pool->p);
    const Node sums = rewriter.call<op::Mul>(rewriter.call(mean, powers), element_count(pool->kernel_shape));
    return rewriter.replace(rewriter.call<op::Pow>(sums, 1 / static_cast<double>(pool->p)));
  }
};

/// The rules that replace pools by simpler pools, convolutions or reductions. The list may grow.
using PoolRules = GraphRewrite<GlobalPoolAsReduction, MaxPoolWithoutPads, MaxPoolWithoutStrides,
                               AveragePoolWithoutStrides, MaxPoolInHalves, MaxPoolAsTwo, AveragePoolAsConv,
                               LpPoolAsAveragePool, MaxPoolWithoutCeiling>;

}  // namespace graft::legal
