#pragma once

// Arithmetic on one number for each channel, done in double and rounded once.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <graft/ir/node.hpp>
#include <graft/passes/detail/uniform.hpp>
#include <optional>
#include <vector>

namespace graft::passes::detail {

using Channels = std::vector<double>;

/// Whether the constant has one element, and adds no axis to `x`.
inline bool is_one_number_for(Constant number, Node x) {
  return number->size() == 1 && broadcasts_into(number.shape(), x.shape());
}

/// A constant's elements, in whatever shape, if it has `count` of them or one that stands for all.
inline std::optional<Channels> listed_channels(Node operand, std::size_t count) {
  const auto constant = operand.as<Constant>();
  if (constant && constant->size() == count) return constant->to_vector<double>();
  return constant && constant->size() == 1 ? std::optional(Channels(count, constant->at(0))) : std::nullopt;
}

/// A constant's value for each channel, if it is a constant that varies along no other axis of `result` and
/// does not widen it. The channels are the axes from `first_axis` up to `end_axis`, whose sizes must be
/// known.
inline std::optional<Channels> per_channel(Node operand, const Shape& result, std::size_t first_axis,
                                           std::size_t end_axis) {
  const auto constant = operand.as<Constant>();
  if (!constant || !result.has_rank() || !broadcasts_into(constant.shape(), result)) return std::nullopt;
  Dim count = 1;
  for (std::size_t axis = 0; axis < result.rank(); ++axis) {
    const Dim own = constant.shape()[static_cast<std::int64_t>(axis - result.rank())];
    if (axis >= first_axis && axis < end_axis) {
      count = count * result.dims()[axis];
    } else if (own.is_constant() && !own.is(1)) {
      return std::nullopt;
    }
  }
  // The bound keeps a scalar from being spread over an absurd declared size.
  if (!count.is_constant() ||
      *count.constant() > std::max<std::int64_t>(1 << 24, std::ssize(constant->bytes())))
    return std::nullopt;
  return listed_channels(constant, static_cast<std::size_t>(*count.constant()));
}

/// A floating-point tensor whose elements `source<T>(put)` gives by `put(index, value)`; none if one is not
/// finite.
template <class Source>
Tensor finite_tensor(ElementType type, const Extents& extents, const Source& source) {
  return with_element_type(type, [&]<class T> {
    if constexpr (is_floating(element_type_of<T>)) {
      using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;
      bool finite = true;
      const Tensor tensor = Tensor::generate<T>(extents, [&](std::span<T> out) {
        source.template operator()<T>([&](std::size_t index, double value) {
          out[index] = T(static_cast<Wide>(value));
          finite &= std::isfinite(static_cast<Wide>(out[index]));
        });
      });
      return finite ? tensor : Tensor();
    } else {
      return Tensor();
    }
  });
}

/// No tensor if a value is not finite in that type.
inline Tensor channel_tensor(ElementType type, const Extents& extents, const Channels& values) {
  return finite_tensor(type, extents, [&]<class T>(const auto& put) {
    for (std::size_t i = 0; i < values.size(); ++i) put(i, values[i]);
  });
}

/// The same, and no tensor either if a value other than zero would lose digits by being too small.
inline Tensor normal_tensor(ElementType type, const Extents& extents, const Channels& values) {
  const auto underflows = [&](double value) { return value != 0 && std::abs(value) < smallest_normal(type); };
  return std::any_of(values.begin(), values.end(), underflows) ? Tensor()
                                                               : channel_tensor(type, extents, values);
}

/// Whether each product is finite. Most of the time of folding a BatchNormalization goes here, hence the
/// vectors.
inline bool scale_floats(const std::byte* from, double factor, std::span<float> to) {
  using Floats [[gnu::vector_size(16)]] = float;
  using Doubles [[gnu::vector_size(32)]] = double;
  Floats zero_if_finite{};
  const auto scale = [&](std::size_t first, std::size_t count) {
    Floats values{};
    std::memcpy(&values, from + first * sizeof(float), count * sizeof(float));
    values = __builtin_convertvector(__builtin_convertvector(values, Doubles) * factor, Floats);
    std::memcpy(&to[first], &values, count * sizeof(float));
    zero_if_finite += values * 0;
  };
  std::size_t done = 0;
  for (; done + 4 <= to.size(); done += 4) scale(done, 4);
  for (; done < to.size(); ++done) scale(done, 1);
  return zero_if_finite[0] + zero_if_finite[1] + zero_if_finite[2] + zero_if_finite[3] == 0;
}

/// Weights that are read as [repeats, channels, run], each times its channel's scale. No tensor if that
/// leaves the type's range.
inline Tensor scaled_weights(const Tensor& weights, std::size_t repeats, const Channels& scale) {
  if (weights.size() == 0) return weights;
  const std::size_t run = weights.size() / (repeats * scale.size());
  if (weights.element_type() == ElementType::f32) {
    bool finite = true;
    const Tensor result = Tensor::generate<float>(weights.extents(), [&](std::span<float> out) {
      for (std::size_t line = 0; line * run < out.size(); ++line)
        finite &= scale_floats(&weights.bytes()[line * run * sizeof(float)], scale[line % scale.size()],
                               out.subspan(line * run, run));
    });
    return finite ? result : Tensor();
  }
  Channels largest(scale.size());
  const Tensor result =
      finite_tensor(weights.element_type(), weights.extents(), [&]<class T>(const auto& put) {
        const ElementView<T> old = weights.view<T>();
        for (std::size_t line = 0, index = 0; index < old.size(); ++line) {
          const std::size_t channel = line % scale.size();
          for (const std::size_t end = index + run; index < end; ++index) {
            const double value = static_cast<double>(old[index]) * scale[channel];
            put(index, value);
            if constexpr (std::is_same_v<T, Half>)
              largest[channel] = std::max(largest[channel], std::abs(value));
          }
        }
      });
  // Below this a half has fewer digits than the weights had.
  const auto underflows = [](double magnitude) {
    return magnitude > 0 && magnitude < smallest_normal(ElementType::f16);
  };
  return std::any_of(largest.begin(), largest.end(), underflows) ? Tensor() : result;
}

}  // namespace graft::passes::detail
