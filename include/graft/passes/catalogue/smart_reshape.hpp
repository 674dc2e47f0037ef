#pragma once

// Passes that loosen the sizes built into a graph, so that it still fits when its inputs get other shapes.

#include <graft/ops/channels_last.hpp>
#include <graft/ops/conversion.hpp>
#include <graft/ops/indexing.hpp>
#include <graft/ops/matrix.hpp>
#include <graft/ops/ov/detection.hpp>
#include <graft/passes/detail/plain_slice.hpp>
#include <graft/rewrite.hpp>
#include <unordered_set>

namespace graft::passes {
namespace detail {

/// What Proposal1Scales and Proposal4Scales share.
template <bool WithScores>
struct ProposalScales {
  static constexpr auto pattern = [] {
    const auto is_image_table = predicate("an input with rows of 3 or 4 numbers", [](Node table) {
      const Shape& shape = table.shape();
      return table.is<Parameter>() && shape.has_rank(2) && (shape[1].is(3) || shape[1].is(4));
    });
    const auto info = call<op::Reshape>(optional<op::Cast>(any<"table">(is_image_table)), constant<>);
    return call<op::ov::Proposal>(any<>, any<>, info.where(has_rank(1)))
        .where(has_attribute(&op::ov::Proposal::with_scores, WithScores));
  }();

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Node root = match.root();
    const std::int64_t length = *get<"table">(match).shape()[1].constant();
    return rewriter.replace(
        with_operand(rewriter, root, 2, sliced_by(rewriter, root.input(2), {{0, length}})));
  }
};

/// For each factor of a product of matrices, whether its last two axes are exchanged first.
inline std::array<bool, 2> transposed_factors(Node product) {
  if (const auto flagged = product.as<op::TransposedMatMul>())
    return {flagged->transpose_a, flagged->transpose_b};
  if (const auto gemm = product.as<op::Gemm>()) return {gemm->trans_a, gemm->trans_b};
  return {false, product.is<op::FullyConnected>()};
}

/// Whether `test` holds for `node`, or for anything that it is computed from.
inline bool is_or_follows(Node node, const auto& test) {
  std::vector<Node> pending{node};
  std::unordered_set<Node> seen;
  while (!pending.empty()) {
    const Node next = pending.back();
    pending.pop_back();
    if (test(next)) return true;
    for (const Node operand : next.inputs()) {
      if (operand && seen.insert(operand).second) pending.push_back(operand);
    }
  }
  return false;
}

/// Makes the Reshape that is factor `place` take its summed size from the other factor, and -1 for the rest.
inline bool loosen_reshaped_factor(Rewriter& rewriter, std::size_t place) {
  const Node root = rewriter.root();
  const auto reshape = root.input(place).as<op::Reshape>();
  const Node other = root.input(1 - place);
  const std::int64_t other_rank = std::ssize(other.shape().dims());
  if (other.is<op::Reshape>() || other.is<op::Transpose>() || other_rank < 2)
    return rewriter.decline("the other factor is reshaped or transposed too, or is no matrix");
  const std::array transposed = transposed_factors(root);
  const std::size_t free_axis = (place == 0) == transposed[place] ? 1 : 0;
  const std::int64_t other_axis = other_rank - ((place == 0) == transposed[1 - place] ? 1 : 2);
  const Dim& own = reshape.shape().dims()[1 - free_axis];
  if (equal(own, other.shape()[other_axis]) == Truth::no)
    return rewriter.decline("the layer regroups the rows");
  const Dim summed = unify(own, other.shape()[other_axis], "the summed sizes");
  if (at_most(1, summed) != Truth::yes) return rewriter.decline("the summed size may be 0");
  if (reshape.use_count() > 1 && is_or_follows(other, [&](Node node) { return node == reshape; }))
    return rewriter.decline("the other factor depends on this Reshape");

  const bool is_fixed =
      summed.is_constant() && !is_or_follows(other, [](Node node) { return node.is<Parameter>(); });
  const auto old_target = known_values(reshape.input(1));
  if (old_target && (*old_target)[free_axis].is(-1) && (is_fixed || !reshape.input(1).is<Constant>()))
    return rewriter.decline("the Reshape is loose already");
  Node target;
  if (is_fixed) {
    Extents sizes(2, *summed.constant());
    sizes[free_axis] = -1;
    target = integer_list(rewriter, sizes);
  } else {
    std::vector<Node> sizes(
        2, rewriter.call<op::Gather>(rewriter.call<op::Shape>(other), integer_list(rewriter, {other_axis})));
    sizes[free_axis] = integer_list(rewriter, {-1});
    target = rewriter.call(op::Concat{}, sizes);
  }
  return rewriter.replace(with_operand(rewriter, root, place, with_operand(rewriter, reshape, 1, target)));
}

inline constexpr auto reshaped_matrix = call<op::Reshape>(rest<>).where(has_rank(2));

/// The axes that a Squeeze lists, ascending. None if it lists none, or its operand's rank is unknown or more
/// than a StridedSlice's masks can hold.
inline Extents listed_squeeze_axes(Node squeeze) {
  const Shape& shape = squeeze.input(0).shape();
  if (!shape.has_rank() || shape.rank() > 63) return {};
  return sorted_constant_axes(squeeze.input(1), shape.rank()).value_or(Extents());
}

inline bool exchanges_last_two_axes(Node factor) {
  const auto transpose = factor.as<op::Transpose>();
  const auto rank = transpose ? std::ssize(transpose.shape().dims()) : 0;
  if (rank < 2 || source_axis(transpose, rank - 1) != rank - 2) return false;
  std::int64_t axis = 0;
  while (axis < rank - 2 && source_axis(transpose, axis) == axis) ++axis;
  return axis == rank - 2;
}

}  // namespace detail

/// Once the batch grows, every image has the first one's size and scale.
struct Proposal1Scales : detail::ProposalScales<false> {
  static constexpr Synopsis synopsis{"Proposal-1 whose image info is a flattened input",
                                     "the same on the info's first row", Exactness::reshape, "OpenVINO"};
};

/// As Proposal1Scales.
struct Proposal4Scales : detail::ProposalScales<true> {
  static constexpr Synopsis synopsis{"Proposal-4 whose image info is a flattened input",
                                     "the same on the info's first row", Exactness::reshape, "OpenVINO"};
};

struct ReshapeAMatMul {
  static constexpr Synopsis synopsis{"A Reshape to the left matrix of a product",
                                     "a Reshape to [-1, K], with K from the right factor",
                                     Exactness::reshape};
  static constexpr auto pattern =
      call<op::MatMul, op::TransposedMatMul, op::Gemm, op::FullyConnected>(detail::reshaped_matrix, rest<>);

  static bool rewrite(const auto&, Rewriter& rewriter) { return detail::loosen_reshaped_factor(rewriter, 0); }
};

struct ReshapeBMatMul {
  static constexpr Synopsis synopsis{"A Reshape to the right matrix of a product",
                                     "a Reshape to [K, -1], with K from the left factor", Exactness::reshape};
  static constexpr auto pattern =
      call<op::MatMul, op::TransposedMatMul, op::Gemm>(any<>, detail::reshaped_matrix, rest<>);

  static bool rewrite(const auto&, Rewriter& rewriter) { return detail::loosen_reshaped_factor(rewriter, 1); }
};

struct ReshapeTo1D {
  static constexpr Synopsis synopsis{"Reshape to a list of fixed length", "Reshape to [-1]",
                                     Exactness::reshape};
  static constexpr auto pattern = call<op::Reshape>(any<>, constant<"target">).where(has_rank(1));

  static bool rewrite(Constant target, Rewriter& rewriter) {
    if (target->at(0) == -1) return rewriter.decline("the target is [-1] already");
    return rewriter.replace(
        detail::with_operand(rewriter, rewriter.root(), 1, detail::integer_list(rewriter, {-1})));
  }
};

struct SqueezeStridedSlice {
  static constexpr Synopsis synopsis{"A slice of a Squeeze", "a StridedSlice that drops the axes itself",
                                     Exactness::reshape, "TFLite, Circle, OpenVINO"};
  static constexpr auto squeeze = bind<"squeeze">(call<op::Squeeze>(any<>, constant<>).where(used_once));
  static constexpr auto pattern = call<op::StridedSlice, op::Slice>(squeeze, rest<>);

  static bool rewrite(Node squeeze, Rewriter& rewriter) {
    const Extents axes = detail::listed_squeeze_axes(squeeze);
    auto ranges = detail::plain_ranges(rewriter.root());
    if (axes.empty() || !ranges)
      return rewriter.decline("the Squeeze lists no axes, or the slice is not plain");
    for (const std::int64_t axis : axes) ranges->insert(ranges->begin() + axis, detail::shrunk_to(0));
    return rewriter.replace(detail::sliced_by(rewriter, squeeze.input(0), *ranges));
  }
};

struct StridedSliceSqueeze {
  static constexpr Synopsis synopsis{"Squeeze of a slice", "a StridedSlice that drops the axes itself",
                                     Exactness::reshape, "TFLite, Circle, OpenVINO"};
  static constexpr auto slice = bind<"slice">(call<op::StridedSlice, op::Slice>(rest<>).where(used_once));
  static constexpr auto pattern = call<op::Squeeze>(slice, constant<>);

  static bool rewrite(Node slice, Rewriter& rewriter) {
    const Extents axes = detail::listed_squeeze_axes(rewriter.root());
    auto ranges = detail::plain_ranges(slice);
    if (axes.empty() || !ranges)
      return rewriter.decline("the Squeeze lists no axes, or the slice is not plain");
    for (const std::int64_t axis : axes) {
      detail::PlainRange& range = (*ranges)[static_cast<std::size_t>(axis)];
      const std::int64_t index = range.begin.value_or(0);
      // The slice has one element there, so no other index can be out of range.
      if (index < -1 && at_most(-index, slice.input(0).shape()[axis]) != Truth::yes)
        return rewriter.decline("the slice may clamp its start on axis ", axis);
      range = detail::shrunk_to(index);
    }
    return rewriter.replace(detail::sliced_by(rewriter, slice.input(0), *ranges));
  }
};

/// ONNX has such flags only on a Gemm, so there the factors must be matrices of reals.
struct TransposeMatMul {
  static constexpr Synopsis synopsis{"A product with a factor whose last two axes are exchanged",
                                     "the product with that transpose flag flipped", Exactness::exact};
  static constexpr auto transposed = call<op::Transpose>(any<>).where(
      predicate("the last two axes exchanged", detail::exchanges_last_two_axes));
  static constexpr auto pattern = detail::with_fallback(
      either(call<op::MatMul, op::TransposedMatMul, op::Gemm>(transposed, rest<>),
             call<op::MatMul, op::TransposedMatMul, op::Gemm>(any<>, transposed, rest<>)));

  static bool rewrite(Node root, Node as_gemm, Rewriter& rewriter) {
    std::vector<Node> operands = root.inputs().to_vector();
    std::array transposed = detail::transposed_factors(root);
    for (std::size_t i = 0; i < transposed.size(); ++i) {
      if (!detail::exchanges_last_two_axes(operands[i])) continue;
      operands[i] = operands[i].input(0);
      transposed[i] = !transposed[i];
    }
    const bool are_real_matrices = operands[0].shape().has_rank(2) && operands[1].shape().has_rank(2) &&
                                   is_floating(root.element_type());
    if (root.is<op::Gemm>() || (as_gemm && are_real_matrices)) {
      op::Gemm gemm = root.is<op::Gemm>() ? *root.as<op::Gemm>() : op::Gemm{};
      gemm.trans_a = transposed[0];
      gemm.trans_b = transposed[1];
      return rewriter.replace(rewriter.call(gemm, operands));
    }
    if (!transposed[0] && !transposed[1]) return rewriter.replace(rewriter.call(op::MatMul{}, operands));
    return rewriter.replace(rewriter.call(op::TransposedMatMul{transposed[0], transposed[1]}, operands));
  }
};

}  // namespace graft::passes
