#pragma once

#include <graft/eval/detail/cast.hpp>
#include <graft/eval/detail/rows.hpp>
#include <graft/eval/inputs.hpp>
#include <graft/ops/einsum.hpp>

namespace graft {
namespace detail::eval {

/// A tensor with a label for each axis.
struct EinsumFactor {
  Tensor tensor;
  std::string labels;

  /// 1 for a label that it lacks.
  std::int64_t size_of(char label) const {
    const std::size_t axis = labels.find(label);
    return axis == std::string::npos ? 1 : tensor.extents()[axis];
  }
};

/// Where the elements of a tensor lie, in a walk that has an axis for each of `walked`.
inline Layout einsum_layout(const Extents& extents, std::string_view labels, std::string_view walked) {
  const Extents strides = broadcast_layout(extents, extents.size()).strides;
  Layout layout{0, Extents(walked.size())};
  for (std::size_t axis = 0; axis < labels.size(); ++axis)
    layout.strides[walked.find(labels[axis])] += strides[axis];
  return layout;
}

/// The labels of `labels` that `among` has, each once.
inline std::string common_labels(std::string_view labels, std::string_view among) {
  std::string found;
  for (const char label : labels) {
    if (among.find(label) != std::string_view::npos && found.find(label) == std::string::npos) found += label;
  }
  return found;
}

/// The product of two factors of T, summed over the labels that `kept` lacks.
template <class T>
EinsumFactor contract(const EinsumFactor& a, const EinsumFactor& b, const std::string& kept) {
  const auto sizes = [&](const std::string& labels) {
    Extents extents;
    for (const char label : labels)
      extents.push_back(a.size_of(label) == 1 ? b.size_of(label) : a.size_of(label));
    return extents;
  };
  const std::string walked = common_labels(a.labels + b.labels, a.labels + b.labels);
  const Extents extents = sizes(kept);
  const auto fill = [&](T* out) {
    std::fill_n(out, element_count(extents), T{0});
    const T* left = elements<T>(a.tensor);
    const T* right = elements<T>(b.tensor);
    Rows row(sizes(walked),
             {einsum_layout(extents, kept, walked), einsum_layout(a.tensor.extents(), a.labels, walked),
              einsum_layout(b.tensor.extents(), b.labels, walked)});
    for (; row; row.next()) {
      for (std::int64_t i = 0; i < row.length(); ++i)
        out[row.offset(0) + i * row.step(0)] +=
            left[row.offset(1) + i * row.step(1)] * right[row.offset(2) + i * row.step(2)];
    }
  };
  return {make_tensor<T>(extents, fill), kept};
}

/// Multiplies from left to right, and sums over each label once nothing more needs it.
template <class T>
Tensor einsum_in(const EinsumLabels& labels, Inputs x) {
  EinsumFactor product{Tensor::scalar(T{1}), ""};
  for (std::size_t i = 0; i < x.size(); ++i) {
    std::string needed = labels.output;
    for (std::size_t later = i + 1; later < x.size(); ++later) needed += labels.inputs[later];
    product = contract<T>(product, {cast(x[i], element_type_of<T>), labels.inputs[i]},
                          common_labels(needed, product.labels + labels.inputs[i]));
  }
  return cast(product.tensor, x[0].element_type());
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const Einsum& op, Inputs x) {
  result_type(op, x);
  const auto labels = detail::ops::parse_einsum(op.equation, detail::eval::TensorsAsOperands(x).operands());
  return is_floating(x[0].element_type()) ? detail::eval::einsum_in<double>(*labels, x)
                                          : detail::eval::einsum_in<std::uint64_t>(*labels, x);
}

}  // namespace op
}  // namespace graft
