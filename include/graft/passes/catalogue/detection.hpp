#pragma once

// Rules for the layers that select boxes.

#include <graft/ops/conversion.hpp>
#include <graft/ops/generation.hpp>
#include <graft/ops/indexing.hpp>
#include <graft/ops/logic.hpp>
#include <graft/ops/ov/detection.hpp>
#include <graft/ops/ov/movement.hpp>
#include <graft/ops/selection.hpp>
#include <graft/ops/strided_slice.hpp>
#include <graft/passes/detail/recurrent_building.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// The root's boxes, scores and three limits, of which an omitted one is 0.
inline std::vector<Node> suppression_operands(Rewriter& rewriter) {
  std::vector<Node> operands(5);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Node given = rewriter.root().input(i);
    operands[i] = given ? given : rewriter.scalar(i == 2 ? ElementType::i64 : ElementType::f32, 0);
  }
  return operands;
}

/// Whether a shape is taken of the rows, or of anything whose size may depend on their number.
inline bool is_row_count_read(Node rows) {
  std::vector<Node> reached{rows};
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const auto& [user, unused] : reached[i].users()) {
      if (user.is<op::Shape>() || user.is<op::ov::ShapeOf>()) return true;
      if (!user.shape().is_static() && std::find(reached.begin(), reached.end(), user) == reached.end())
        reached.push_back(user);
    }
  }
  return false;
}

template <int Version>
struct SuppressionUpgrade {
  static constexpr auto pattern = call<op::ov::NonMaxSuppression1>(rest<>);

  static bool rewrite(Call<op::ov::NonMaxSuppression1> old, Rewriter& rewriter) {
    const int oldest = old->output_type == ElementType::i64 ? 1 : 3;
    const int spelled = old.spelling().format == "openvino" ? old.spelling().version : oldest;
    if (spelled != Version) return rewriter.decline("it is of version ", spelled);
    // There OpenVINO gives the count of the old definition, rather than that of the rows.
    if (is_row_count_read(old)) return rewriter.decline("a ShapeOf depends on its fixed number of rows");
    const op::ov::NonMaxSuppression5 newer{static_cast<const SuppressionSettings&>(*old)};
    const Node call = rewriter.call(newer, suppression_operands(rewriter));
    call.set_label(old.label());
    return rewriter.replace(rewriter.element(call, 0));
  }
};

/// Whether a Split gives the four columns of a matrix.
inline bool splits_box_columns(Call<op::Split> split) {
  const std::vector<Type>& parts = split.type().members();
  const auto is_column = [](const Type& part) { return part.shape().has_rank(2) && part.shape()[1].is(1); };
  return (split->axis == 1 || split->axis == -1) && parts.size() == 4 &&
         std::all_of(parts.begin(), parts.end(), is_column);
}

namespace box_filter {

inline constexpr auto four_columns = predicate("four columns", splits_box_columns);
inline constexpr auto not_negative = predicate(
    "one number that is not negative", [](Constant term) { return term->size() == 1 && term->at(0) >= 0; });
inline constexpr auto side_by_side =
    predicate("axis 1", [](Call<op::Concat> concat) { return concat->axis == 1 || concat->axis == -1; });

inline constexpr auto corners = bind<"corners">(call<op::Split>(any<"boxes">, rest<>).where(four_columns));

constexpr auto corner(std::size_t index) { return element(any<"corners">, index); }
constexpr auto side(std::size_t axis) {
  return corner(2 + axis) - corner(axis) + constant<>.where(not_negative);
}

/// The boxes as a corner, a width and a height.
inline constexpr auto sized = bind<"sized">(
    call<op::Split>(call<op::Concat>(element(corners, 0), corner(1), side(0), side(1)).where(side_by_side),
                    rest<>)
        .where(four_columns));

constexpr auto has_no_negative(const auto& column) {
  const auto sizes = call<op::Squeeze>(column, rest<>).where(has_rank(1));
  return call<op::Cast>(call<op::Cast>(call<op::Not>(call<op::Less>(sizes, 0))));
}

inline constexpr auto kept =
    call<op::And>(has_no_negative(element(sized, 2)), has_no_negative(element(any<"sized">, 3)));

inline constexpr auto swaps_axes = predicate("the order 1, 0", [](Call<op::Transpose> transpose) {
  return transpose->perm.empty() || transpose->perm[0] == 1;
});

inline constexpr auto coordinates =
    call<op::Transpose>(call<op::NonZero>(call<op::Cast>(call<op::Cast>(kept)))).where(swaps_axes);

}  // namespace box_filter
}  // namespace detail

struct ConvertNMS1ToNMS5 : detail::SuppressionUpgrade<1> {
  static constexpr Synopsis synopsis{"NonMaxSuppression-1", "the indices of NonMaxSuppression-5",
                                     Exactness::exact, "OpenVINO"};
};

struct ConvertNMS3ToNMS5 : detail::SuppressionUpgrade<3> {
  static constexpr Synopsis synopsis{"NonMaxSuppression-3", "the indices of NonMaxSuppression-5",
                                     Exactness::exact, "OpenVINO"};
};

struct ConvertNMS4ToNMS5 : detail::SuppressionUpgrade<4> {
  static constexpr Synopsis synopsis{"NonMaxSuppression-4", "the indices of NonMaxSuppression-5",
                                     Exactness::exact, "OpenVINO"};
};

struct ConvertNMSToNMSIEInternal {
  static constexpr Synopsis synopsis{"NonMaxSuppression-5 with a static bound on its rows",
                                     "NonMaxSuppressionIEInternal, cut to the selected rows",
                                     Exactness::exact, "OpenVINO"};
  static constexpr auto pattern = call<op::ov::NonMaxSuppression5>(
      any<"boxes">(has_static_shape), any<"scores">(has_static_shape), or_absent(constant<>), rest<>);

  /// Leaves the rows of -1 in, for a static shape. Set it only if all users of the rows tolerate them.
  bool keep_padding = false;
  static constexpr auto takes = names<>;

  bool rewrite(Call<op::ov::NonMaxSuppression5> old, Rewriter& rewriter) const {
    std::vector<Node> operands = detail::suppression_operands(rewriter);
    const auto sigma = old.input(5).as<Constant>();
    if (old.input(5) && !(sigma && sigma->at(0) == 0)) operands.push_back(old.input(5));
    for (Node& limit : std::span(operands).subspan(2)) {
      const auto known = limit.as<Constant>();
      limit = known ? Node(rewriter.constant(known->reshaped({1})))
                    : rewriter.call<op::Reshape>(limit, Tensor::list<std::int64_t>({1}));
    }
    op::ov::NonMaxSuppressionIEInternal padded{static_cast<const detail::SuppressionSettings&>(*old)};
    padded.output_type = ElementType::i32;
    std::vector<Node> results = detail::results_of(rewriter, padded, operands);
    if (!keep_padding) {
      const Node first = rewriter.constant(Tensor::list<std::int32_t>({0}));
      for (Node& rows : std::span(results).first(2))
        rows = rewriter.call<op::StridedSlice>(rows, first, results[2]);
    }
    if (old->output_type != ElementType::i32) {
      for (const std::size_t i : {0U, 2U})
        results[i] = rewriter.call(op::Cast{.to = old->output_type}, results[i]);
    }
    return detail::replace_each_result(rewriter, results);
  }
};

/// It keeps every box, to be rid of NonZero's dynamic shape. That is right only if no box has a negative
/// size.
struct RemoveFilteringBoxesBySize {
  static constexpr Synopsis synopsis{"the indices of the boxes whose width and height are not negative",
                                     "Range over all boxes", Exactness::lossy, "ONNX, OpenVINO"};
  static constexpr auto pattern =
      call<op::Cast>(call<op::Squeeze>(detail::box_filter::coordinates, rest<>).where(has_rank(1)))
          .where(has_type(ElementType::i64));
  static constexpr auto replacement =
      call<op::Range>(0, call<op::Gather>(call<op::Shape>(any<"boxes">), 0), 1);
};

}  // namespace graft::passes
