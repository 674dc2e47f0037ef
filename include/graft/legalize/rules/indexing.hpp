#pragma once

// Calls that pick or write by indices, or find them.

#include <graft/legalize/detail/sizes.hpp>
#include <graft/passes/casts.hpp>

namespace graft::legal {
namespace detail {

/// Where each index of a GatherElements or a ScatterElements points in the flattened data.
inline Node element_places(Builder& b, Node data, Node indices, std::int64_t signed_axis) {
  const auto axis = static_cast<std::int64_t>(normalize_axis(signed_axis, data.shape().rank()));
  Node stride = b.scalar(ElementType::i64, 1), own, others = b.scalar(ElementType::i64, 0);
  for (std::int64_t i = std::ssize(data.shape().dims()); i-- > 0;) {
    const Node size = size_of_axis(b, data, i);
    if (i == axis) {
      own = b.call<op::Mul>(from_start(b, indices, size), stride);
    } else if (!indices.shape()[i].is(1)) {
      others = b.call<op::Add>(others, b.call<op::Mul>(places_along(b, indices, i), stride));
    }
    stride = b.call<op::Mul>(stride, size);
  }
  return b.call<op::Add>(own, others);
}

/// The operands of a GatherND or a ScatterND, with the axes that the indices and batches cover made into one.
struct AsRows {
  Node rows, places;

  AsRows(Builder& b, Node data, Node indices, std::int64_t batch_axes) {
    const std::int64_t end = batch_axes + *indices.shape()[-1].constant();
    Node count = b.scalar(ElementType::i64, 1);
    for (std::int64_t axis = end; axis-- > 0;) {
      const Node size = size_of_axis(b, data, axis);
      const Node place =
          axis < batch_axes
              ? places_along(b, places, axis)
              : from_start(b, b.call(op::Gather{-1}, indices, Tensor::scalar(axis - batch_axes)), size);
      places = places ? b.call<op::Add>(places, b.call<op::Mul>(place, count)) : place;
      count = b.call<op::Mul>(count, size);
    }
    rows = with_sizes(b, data,
                      one_list(b, {count, sizes_of_axes(b, data, end, std::ssize(data.shape().dims()))}));
  }
};

inline constexpr auto index_tuples = any<"indices">(predicate("tuples of a static length", [](Node indices) {
  return !indices.shape().dims().empty() && indices.shape()[-1].constant().value_or(0) > 0;
}));

}  // namespace detail

/// Each index becomes a place in the flattened data.
struct GatherElementsAsGather {
  static constexpr auto pattern =
      call<op::GatherElements>(any<"x">(has_static_rank), any<"indices">(has_static_rank));

  static bool rewrite(Call<op::GatherElements> gather, Node x, Node indices, Rewriter& rewriter) {
    const Node places = detail::element_places(rewriter, x, indices, gather->axis);
    return rewriter.replace(rewriter.call<op::Gather>(detail::reshaped(rewriter, x, {-1}), places));
  }
};

/// Each tuple of indices becomes the number of a row.
struct GatherNdAsGather {
  static constexpr auto pattern = call<op::GatherND>(any<"x">(has_static_rank), detail::index_tuples);

  static bool rewrite(Call<op::GatherND> gather, Node x, Node indices, Rewriter& rewriter) {
    const detail::AsRows view(rewriter, x, indices, gather->batch_dims);
    return rewriter.replace(rewriter.call<op::Gather>(view.rows, view.places));
  }
};

/// It writes into the flattened data.
struct ScatterElementsAsScatterNd {
  static constexpr auto pattern =
      call<op::ScatterElements>(any<"x">(has_static_rank), any<"indices">(has_static_rank), any<"updates">);

  static bool rewrite(Call<op::ScatterElements> scatter, Node x, Node indices, Node updates,
                      Rewriter& rewriter) {
    if (equal(indices.shape(), updates.shape()) == Truth::no)
      return rewriter.decline("there are more updates than indices");
    const Node places =
        detail::reshaped(rewriter, detail::element_places(rewriter, x, indices, scatter->axis), {-1, 1});
    const Node written = rewriter.call(op::ScatterND{scatter->reduction}, detail::reshaped(rewriter, x, {-1}),
                                       places, detail::reshaped(rewriter, updates, {-1}));
    return rewriter.replace(detail::with_sizes(rewriter, written, detail::all_sizes(rewriter, x)));
  }
};

/// Summing into zeros is all that TFLite can do. To replace rows, that finds where a Gather is to take each
/// from.
struct ScatterIntoZeros {
  static constexpr auto pattern = call<op::ScatterND>(any<"x">(detail::has_elements), detail::index_tuples,
                                                      any<"updates">(has_static_rank));

  static bool rewrite(Call<op::ScatterND> scatter, Node x, Node indices, Node updates, Rewriter& rewriter) {
    const bool adds =
        scatter->reduction == op::ScatterReduction::add && x.element_type() != ElementType::boolean;
    if (!adds && scatter->reduction != op::ScatterReduction::none)
      return rewriter.decline("it neither adds nor replaces");
    const detail::AsRows view(rewriter, x, indices, 0);
    Extents sizes = *x.shape().extents();
    const auto covered = static_cast<std::size_t>(*indices.shape()[-1].constant());
    const std::int64_t count = detail::size_between(sizes, 0, covered);
    if (count > INT32_MAX / 2) return rewriter.decline("it has too many rows");
    const ElementType made_type = adds ? x.element_type() : ElementType::i64;
    const Extents made_sizes = adds ? sizes : Extents{count};
    if (detail::is_too_large_to_make(made_type, made_sizes))
      return rewriter.decline(detail::size_objection(made_type, made_sizes));
    sizes.erase(sizes.begin() + 1, sizes.begin() + static_cast<std::ptrdiff_t>(covered));
    sizes[0] = -1;
    const Node fresh = detail::reshaped(rewriter, updates, sizes);
    const Node places =
        detail::in_type(rewriter, detail::reshaped(rewriter, view.places, {-1}), ElementType::i32);
    sizes[0] = count;
    const Node rows = adds ? Node(rewriter.call<op::Add>(view.rows, sums(rewriter, places, fresh, sizes)))
                           : rewriter.call<op::Gather>(rewriter.call(op::Concat{0}, view.rows, fresh),
                                                       sources(rewriter, places, count));
    return rewriter.replace(detail::reshaped(rewriter, rows, *x.shape().extents()));
  }

 private:
  static Node sums(Builder& b, Node places, Node terms, const Extents& sizes) {
    return b.call(op::ScatterND{op::ScatterReduction::add}, Tensor::filled(terms.element_type(), sizes, 0),
                  detail::with_unit_axis(b, places, 1), terms);
  }

  /// Among the old rows and then the updates. The last update of a place counts, which a stable sort shows.
  static Node sources(Builder& b, Node places, std::int64_t count) {
    const Node best = b.call(op::TopK{}, places, detail::all_sizes(b, places)), sorted = b.element(best, 0);
    const Node next = detail::part_of(
        b, b.call(op::Concat{0}, sorted, Tensor::filled(ElementType::i32, {1}, -1)), 0, 1, INT64_MAX);
    const Node distance = b.call<op::Sub>(
        b.call<op::Add>(detail::in_type(b, b.element(best, 1), ElementType::i32), count), sorted);
    const Node own = b.constant(
        detail::cast(detail::ints(detail::first_axes(static_cast<std::size_t>(count))), ElementType::i32));
    return b.call<op::Add>(
        own, sums(b, sorted, b.call<op::Where>(b.call<op::Equal>(sorted, next), 0, distance), {count}));
  }
};

/// The places of the rows and of the columns are compared.
struct TriluByPlaces {
  static constexpr auto pattern = call<op::Trilu>(any<"x">(has_static_rank), or_absent(any<"k">));

  static bool rewrite(Call<op::Trilu> trilu, Node x, Node k, Rewriter& rewriter) {
    Node rows = detail::places_along(rewriter, x, -2);
    if (k)
      rows = rewriter.call<op::Add>(
          rows, detail::reshaped(rewriter, detail::in_type(rewriter, k, ElementType::i64), {1}));
    const Node columns = detail::places_along(rewriter, x, -1);
    const Node is_kept =
        rewriter.call<op::LessOrEqual>(trilu->upper ? rows : columns, trilu->upper ? columns : rows);
    return rewriter.replace(rewriter.call<op::Where>(is_kept, x, Tensor::filled(x.element_type(), {}, 0)));
  }
};

/// The last extreme is the first of the reversed axis, and an axis that is kept is put back.
template <class Op>
struct FirstExtremeAlone {
  static constexpr std::string_view name = "FirstExtremeAlone";
  static constexpr auto pattern = call<Op>(any<"x">(has_static_rank));

  static bool rewrite(Call<Op> old, Node x, Rewriter& rewriter) {
    if (!old->keepdims && !old->select_last_index) return false;
    const std::int64_t axis = old->axis;
    Node place = rewriter.call(
        Op{axis, false}, old->select_last_index ? detail::part_of(rewriter, x, axis, -1, INT64_MIN, -1) : x);
    if (old->select_last_index)
      place =
          rewriter.call<op::Sub>(rewriter.call<op::Sub>(detail::size_of_axis(rewriter, x, axis), 1), place);
    return rewriter.replace(old->keepdims ? detail::with_unit_axis(rewriter, place, axis) : place);
  }
};

/// The best one of a TopK.
template <class Op>
struct ExtremeAsTopK {
  static constexpr std::string_view name = "ExtremeAsTopK";
  static constexpr auto pattern = call<Op>(any<"x">).where(has_attribute(&Op::select_last_index, false));

  static bool rewrite(Call<Op> old, Node x, Rewriter& rewriter) {
    const Node place = rewriter.element(
        rewriter.call(op::TopK{old->axis, std::is_same_v<Op, op::ArgMax>}, x, detail::ints({1})), 1);
    return rewriter.replace(old->keepdims ? place : detail::without_unit_axis(rewriter, place, old->axis));
  }
};

/// TFLite's takes the largest of the last axis, with indices of 32 bits.
struct TopKAsSelection {
  static constexpr auto pattern = call<op::TopK>(any<"x">(has_static_rank), any<"k">);

  static bool rewrite(Call<op::TopK> top, Node x, Node k, Rewriter& rewriter) {
    Extents order = detail::first_axes(x.shape().rank());
    std::swap(order.back(), order[normalize_axis(top->axis, order.size())]);
    // This turns the order round, and overflows for no integer.
    const auto turned = [&](Node value) -> Node {
      if (top->largest) return detail::moved_to_order(rewriter, value, order);
      const Tensor last =
          Tensor::filled(x.element_type(), {}, detail::has_sign(x.element_type()) ? -1 : 1e30);
      return detail::moved_to_order(rewriter,
                                    is_floating(x.element_type()) ? Node(rewriter.call<op::Neg>(value))
                                                                  : rewriter.call<op::Sub>(last, value),
                                    order);
    };
    const Node count = detail::reshaped(rewriter, detail::in_type(rewriter, k, ElementType::i32), {});
    const Node best = rewriter.call(op::ov::TopK{.stable = true}, turned(x), count);
    const Node places = detail::in_type(
        rewriter, detail::moved_to_order(rewriter, rewriter.element(best, 1), order), ElementType::i64);
    return rewriter.replace(rewriter.call<op::MakeTuple>(turned(rewriter.element(best, 0)), places));
  }
};

/// The places that hold true are gathered.
struct CompressAsGather {
  static constexpr auto pattern = call<op::Compress>(any<"x">, any<"condition">(has_rank(1)));

  static bool rewrite(Call<op::Compress> old, Node x, Node condition, Rewriter& rewriter) {
    const Node places = detail::without_unit_axis(rewriter, rewriter.call<op::NonZero>(condition), 0);
    return rewriter.replace(rewriter.call(op::Gather{old->axis.value_or(0)},
                                          old->axis ? x : detail::reshaped(rewriter, x, {-1}), places));
  }
};

/// OpenVINO's, in ONNX's order. It takes no omitted operand.
struct SuppressionAsOpenvino {
  static constexpr auto pattern = call<op::NonMaxSuppression>(rest<"x">);

  static bool rewrite(Call<op::NonMaxSuppression> old, Operands x, Rewriter& rewriter) {
    const auto scalar = [&](Node given, const Tensor& otherwise) {
      return given ? detail::reshaped(rewriter, given, {}) : rewriter.constant(otherwise);
    };
    const op::ov::NonMaxSuppression5 suppression{
        {old->center_point_box ? op::ov::BoxEncoding::center : op::ov::BoxEncoding::corner, false}};
    return rewriter.replace(
        rewriter.element(rewriter.call(suppression, x[0], x[1], scalar(x[2], Tensor::scalar(std::int64_t{0})),
                                       scalar(x[3], Tensor::scalar(0.0F)),
                                       scalar(x[4], Tensor::scalar(std::numeric_limits<float>::lowest()))),
                         0));
  }
};

/// The reverse, where only the selected rows are used.
struct SuppressionAsOnnx {
  static constexpr auto pattern =
      call<op::ov::NonMaxSuppression5>(any<>, any<>, any<>, any<>, any<>, or_absent(constant<"sigma">));

  static bool rewrite(Call<op::ov::NonMaxSuppression5> old, Constant sigma, Rewriter& rewriter) {
    if (old->sort_result_descending || (sigma && sigma->at(0) != 0))
      return rewriter.decline("it sorts by score, or is soft");
    std::vector<Node> operands = old.inputs().to_vector();
    operands.resize(5);
    for (Node& setting : std::span(operands).subspan(2)) setting = detail::reshaped(rewriter, setting, {1});
    operands[2] = detail::in_type(rewriter, operands[2], ElementType::i64);
    const Node rows = detail::in_type(
        rewriter,
        rewriter.call(op::NonMaxSuppression{old->box_encoding == op::ov::BoxEncoding::center}, operands),
        old->output_type);
    for (const Use& use : old.users()) {
      const auto item = use.user.as<op::TupleGetItem>();
      if (!item || item->index != 0) return rewriter.decline("the scores or their number are used");
      rewriter.replace(item, rows);
    }
    return true;
  }
};

/// The rules that replace calls that pick or write by indices, or that find indices. The list may grow.
using IndexingRules =
    GraphRewrite<GatherElementsAsGather, GatherNdAsGather, ScatterElementsAsScatterNd, ScatterIntoZeros,
                 TriluByPlaces, FirstExtremeAlone<op::ArgMax>, FirstExtremeAlone<op::ArgMin>,
                 ExtremeAsTopK<op::ArgMax>, ExtremeAsTopK<op::ArgMin>, TopKAsSelection, CompressAsGather,
                 SuppressionAsOpenvino, SuppressionAsOnnx>;

/// Not among `legal::Rules`: TFLite's gathers take no index that counts from the end, though they do take one
/// that is computed.
struct IndicesFromStart {
  static constexpr auto pattern =
      call<op::Gather, op::GatherND, op::ov::BatchGather>(any<"x">(has_static_rank), any<"indices">);

  static bool rewrite(Node gather, Node x, Node indices, Rewriter& rewriter) {
    if (detail::is_made_of_sizes(indices, false)) return rewriter.decline("no index is negative");
    Node size;
    if (const auto by_tuples = gather.as<op::GatherND>()) {
      const auto count = indices.shape()[-1].constant();
      if (!count) return rewriter.decline("the tuples have no static length");
      size = detail::sizes_of_axes(rewriter, x, by_tuples->batch_dims, by_tuples->batch_dims + *count);
    } else {
      size = detail::size_of_axis(
          rewriter, x,
          gather.is<op::Gather>() ? gather.as<op::Gather>()->axis : gather.as<op::ov::BatchGather>()->axis);
    }
    const Node places =
        rewriter.call<op::Mod>(indices, detail::in_type(rewriter, size, indices.element_type()));
    return rewriter.replace(rewriter.call_like(gather, std::array{x, places}));
  }
};

}  // namespace graft::legal
