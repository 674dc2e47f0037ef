#pragma once

#include <graft/ir/builder.hpp>
#include <graft/ir/model.hpp>
#include <graft/ops.hpp>
#include <graft/testing/difference.hpp>

#include <graft/eval.hpp>
#include "support/errors.hpp"

#include "support/graphs.hpp"

namespace graft::test {

/// "f32[2]{1,0.5}"
inline std::string text(const Tensor& tensor) {
  std::vector<std::string> elements;
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    if (is_floating(tensor.element_type())) {
      elements.push_back(std::isnan(tensor.at(i)) ? "nan" : detail::cat(tensor.at<float>(i)));
    } else {
      const bool is_unsigned = tensor.element_type() == ElementType::u64;
      elements.push_back(is_unsigned ? detail::cat(tensor.at<std::uint64_t>(i))
                                     : detail::cat(tensor.at<std::int64_t>(i)));
    }
  }
  return tensor.describe() + "{" + detail::join(elements, ",") + "}";
}

inline Tensor floats(const std::vector<float>& values) { return Tensor::list(values); }

/// Element i is 7 * i % 11 - 5: small, so that sums are exact, and without a pattern along any axis.
inline Tensor sample(const Extents& extents) {
  return Tensor::generate<float>(extents, [](std::span<float> out) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = static_cast<float>(7 * i % 11) - 5;
  });
}

/// Inference is kept from the operands, so that the evaluator alone has to check them.
inline std::vector<Tensor> results(const OpInfo& info, const void* op, const std::vector<Tensor>& operands) {
  const Model model;
  Builder b(model.graph());
  const Type nothing_known;
  const std::vector<Node> nodes(operands.size(), b.parameter("x", nothing_known));
  return standard_evaluators().run(b.call_erased(info, op, nodes, &nothing_known), operands);
}

template <class Op>
Tensor result(const Op& op, const std::vector<Tensor>& operands) {
  return results(op_info<Op>, &op, operands).at(0);
}

inline std::string computed(const OpInfo& info, const void* op, const std::vector<Tensor>& operands) {
  try {
    std::vector<std::string> texts;
    for (const Tensor& tensor : results(info, op, operands)) texts.push_back(text(tensor));
    return detail::join(texts, " ");
  } catch (const Error& error) {
    return std::string(error.cause());
  }
}

/// The results as text, or the message that refuses the operands.
template <class Op>
std::string computed(const Op& op, const std::vector<Tensor>& operands) {
  return computed(op_info<Op>, &op, operands);
}

/// Whether a tensor holds these numbers, up to the rounding of f32.
inline bool is_near(const Tensor& actual, const std::vector<float>& expected) {
  return testing::relative_difference(Tensor::of(actual.extents(), expected), actual) < 2e-6;
}

}  // namespace graft::test
