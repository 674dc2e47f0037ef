#pragma once

#include <graft/ops/einsum.hpp>
#include <graft/ops/indexing.hpp>
#include <graft/ops/matrix.hpp>
#include <graft/ops/reduction.hpp>
#include <graft/passes/detail/static_moves.hpp>
#include <graft/rewrite.hpp>
#include <string>

namespace graft::passes {
namespace detail {

/// Those of `labels` that `others` has, or unless `wanted` those that it lacks.
inline std::string labels_among(const std::string& labels, const std::string& others, bool wanted = true) {
  std::string chosen;
  for (const char label : labels) {
    if ((others.find(label) != std::string::npos) == wanted) chosen += label;
  }
  return chosen;
}

inline std::string labels_except(const std::string& labels, const std::string& others) {
  return labels_among(labels, others, false);
}

/// A value with a label of its own for each axis.
struct LabeledValue {
  Node value;
  std::string labels;

  Extents axes_of(const std::string& some) const {
    Extents axes;
    for (const char label : some) axes.push_back(static_cast<std::int64_t>(labels.find(label)));
    return axes;
  }

  Dim size_of(char label) const { return value.shape()[static_cast<std::int64_t>(labels.find(label))]; }
};

/// Builds the steps of an Einsum.
class EinsumSteps {
 public:
  explicit EinsumSteps(Builder& builder) : builder_(builder) {}

  /// The product of two values, summed over the labels that are not `needed`.
  LabeledValue contract(LabeledValue a, LabeledValue b, const std::string& needed) {
    a = keep_only(a, needed + b.labels);
    b = keep_only(b, needed + a.labels);
    const std::string summed = labels_except(a.labels, needed);
    if (summed.empty()) return multiply(a, b);
    for (const char label : summed) {
      a = stretch(a, b, label);
      b = stretch(b, a, label);
    }
    return multiply_matrices(a, b, summed);
  }

  LabeledValue keep_only(const LabeledValue& x, const std::string& needed) {
    const Extents axes = x.axes_of(labels_except(x.labels, needed));
    if (axes.empty()) return x;
    return {builder_.call(op::ReduceSum{.keepdims = false}, x.value, Tensor::list(axes)),
            labels_among(x.labels, needed)};
  }

  /// The value with its axes in the order that they have in `order`.
  Node arrange(const LabeledValue& x, const std::string& order) {
    return moved_to_order(builder_, x.value, x.axes_of(labels_among(order, x.labels)));
  }

 private:
  /// The labels of `x` whose sizes multiply to one size of a new shape.
  struct Group {
    const LabeledValue* x;
    std::string labels;
  };

  static void add_singly(std::vector<Group>& groups, const LabeledValue& x, const std::string& labels) {
    for (const char label : labels) groups.push_back({&x, std::string(1, label)});
  }

  static Dim size_of(const Group& group) {
    Dim size = 1;
    for (const char label : group.labels) size = size * group.x->size_of(label);
    return size;
  }

  /// A list of one element.
  Node measure(const Group& group) {
    if (const auto size = size_of(group).constant()) return builder_.constant(Tensor::list(Extents{*size}));
    const Node shape = builder_.call<op::Shape>(group.x->value);
    const Node sizes = builder_.call<op::Gather>(shape, Tensor::list(group.x->axes_of(group.labels)));
    return group.labels.size() == 1 ? sizes : builder_.call<op::ReduceProd>(sizes, Tensor::list(Extents{0}));
  }

  Node measure(const std::vector<Group>& groups) {
    std::vector<Node> sizes(groups.size());
    for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = measure(groups[i]);
    return sizes.size() == 1 ? sizes[0] : builder_.call(op::Concat{0}, sizes);
  }

  Node regroup(Node value, const std::vector<Group>& groups) {
    std::vector<Dim> sizes(groups.size());
    for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = size_of(groups[i]);
    if (const auto extents = Shape(sizes).extents()) return moved_to_extents(builder_, value, *extents);
    return builder_.call(op::Reshape{.allowzero = true}, value, measure(groups));
  }

  /// An Einsum broadcasts a summed axis of size 1 and a MatMul does not, so one that may be is expanded.
  LabeledValue stretch(const LabeledValue& x, const LabeledValue& other, char label) {
    const Dim own = x.size_of(label);
    if (equal(own, other.size_of(label)) == Truth::yes || equal(own, 1) == Truth::no) return x;
    std::vector<Group> sizes(x.labels.size() - x.labels.find(label), {&other, {}});
    sizes[0].labels = std::string(1, label);
    return {builder_.call<op::Expand>(x.value, measure(sizes)), x.labels};
  }

  LabeledValue multiply(const LabeledValue& a, const LabeledValue& b) {
    const LabeledValue all{{}, a.labels + labels_except(b.labels, a.labels)};
    const auto aligned = [&](const LabeledValue& x) -> Node {
      const Extents missing = all.axes_of(labels_except(all.labels, x.labels));
      const Node arranged = arrange(x, all.labels);
      return missing.empty() ? arranged : builder_.call<op::Unsqueeze>(arranged, Tensor::list(missing));
    };
    const Node left = aligned(a);
    return {builder_.call<op::Mul>(left, aligned(b)), all.labels};
  }

  Node as_matrices(const LabeledValue& x, const std::string& batch, const std::string& rows,
                   const std::string& columns) {
    const Node arranged = arrange(x, batch + rows + columns);
    if (rows.size() == 1 && columns.size() == 1) return arranged;
    std::vector<Group> groups;
    add_singly(groups, x, batch);
    groups.insert(groups.end(), {{&x, rows}, {&x, columns}});
    return regroup(arranged, groups);
  }

  LabeledValue multiply_matrices(const LabeledValue& a, const LabeledValue& b, const std::string& summed) {
    const std::string batch = labels_except(labels_among(a.labels, b.labels), summed);
    const std::string rows = labels_except(a.labels, b.labels);
    const std::string columns = labels_except(b.labels, a.labels);
    const Node left = as_matrices(a, batch, rows, summed);
    LabeledValue product{builder_.call<op::MatMul>(left, as_matrices(b, batch, summed, columns)),
                         batch + rows + columns};
    if (rows.size() == 1 && columns.size() == 1) return product;
    std::vector<Group> groups;
    add_singly(groups, product, batch);
    add_singly(groups, a, rows);
    add_singly(groups, b, columns);
    return {regroup(product.value, groups), product.labels};
  }

  Builder& builder_;
};

inline bool repeats_a_label(const std::string& labels) {
  return std::any_of(labels.begin(), labels.end(),
                     [&](char label) { return labels.find(label) != labels.rfind(label); });
}

inline bool sums_unequal_axes(const std::vector<LabeledValue>& operands, const std::string& output) {
  for (const LabeledValue& a : operands) {
    for (const LabeledValue& b : operands) {
      for (const char label : labels_except(labels_among(a.labels, b.labels), output)) {
        if (equal(a.size_of(label), b.size_of(label)) == Truth::no) return true;
      }
    }
  }
  return false;
}

}  // namespace detail

struct EinsumDecomposition {
  static constexpr Synopsis synopsis{"Einsum without an ellipsis or a diagonal",
                                     "MatMul, Mul and ReduceSum, between Transpose and Reshape",
                                     Exactness::rounding, "ONNX, OpenVINO"};
  static constexpr auto pattern = call<op::Einsum>(rest<>);

  static bool rewrite(Call<op::Einsum> einsum, Rewriter& rewriter) {
    return einsum->equation.find('.') == std::string::npos ? spell_out(einsum, rewriter)
                                                           : rewriter.decline("the equation has an ellipsis");
  }

  static bool spell_out(Call<op::Einsum> einsum, Rewriter& rewriter) {
    const auto labels = detail::parse_einsum(einsum->equation, einsum.inputs());
    if (!labels) return rewriter.decline("the rank of an operand is not known");
    std::vector<detail::LabeledValue> operands;
    for (const std::string& term : labels->inputs) {
      if (detail::repeats_a_label(term)) return rewriter.decline(detail::quote(term), " takes a diagonal");
      operands.push_back({einsum.input(operands.size()), term});
    }
    if (detail::sums_unequal_axes(operands, labels->output))
      return rewriter.decline("axes that are summed together differ");

    detail::EinsumSteps steps(rewriter);
    for (; operands.size() > 1; operands.pop_back()) {
      std::string needed = labels->output;
      for (std::size_t i = 1; i + 1 < operands.size(); ++i) needed += operands[i].labels;
      operands[0] = steps.contract(operands[0], operands.back(), needed);
    }
    return rewriter.replace(steps.arrange(steps.keep_only(operands[0], labels->output), labels->output));
  }
};

}  // namespace graft::passes
