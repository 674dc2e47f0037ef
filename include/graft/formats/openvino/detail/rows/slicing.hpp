#pragma once

#include <graft/formats/openvino/detail/hooks.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/ov/edges.hpp>
#include <graft/ops/strided_slice.hpp>

namespace graft::openvino {
namespace detail {

/// A VariadicSplit's lengths, with a -1 worked out. Empty if one may be -1 and cannot be.
inline Node split_lengths(Decoding& in, const Dim& total) {
  if (holds_negative(in.input(2)) == Truth::no) return in.input(2);
  auto lengths = in.integers(2);
  if (!lengths) return in.decline("with computed lengths, of which one may be -1");
  const auto open = std::find(lengths->begin(), lengths->end(), -1);
  if (open == lengths->end()) return in.input(2);
  Dim rest = total - 1;
  for (const std::int64_t length : *lengths) rest = rest - length;
  if (!rest.is_constant()) return in.decline("with a length of -1 on an axis of no fixed size");
  *open = *rest.constant();
  return in.constant(Tensor::list(*lengths));
}

inline Node decode_split(Decoding& in) {
  auto split = in.attributes<op::Split>();
  if (!split) return {};
  split->num_outputs = static_cast<std::int64_t>(in.output_count());
  const Dim size = in.input(0).shape()[split->axis];
  if (in.type() == "VariadicSplit") {
    const Node lengths = split_lengths(in, size);
    return lengths ? in.call(*split, in.input(0), lengths) : in.decline("with a length that may be -1");
  }
  if (split->num_outputs == 0 || (size.is_constant() && !divides(split->num_outputs, size)))
    fail("an axis of size ", size, " has no ", split->num_outputs, " equal parts");
  return in.call(*split, in.input(0));
}

inline bool encode_split(Encoding& out) {
  const auto [axis, count] = out.attributes<op::Split>();
  const Dim size = out.operand(0).shape()[axis];
  if (!out.operand(1) && (divides(count, size) || (!size.is_constant() && out.is_spelled("Split")))) {
    out.plain();
    return true;
  }
  const auto uneven = Shape(even_parts(size, count)).extents();
  if (!out.operand(1) && !uneven) return false;
  const Input lengths = out.operand(1) ? out.as_list(out.operand(1)) : Input(Tensor::list(*uneven));
  out.add("VariadicSplit", 1, {out.operand(0), Tensor::scalar(axis), lengths});
  return true;
}

/// Whether any entry may go backwards with a bound for which `is_edge` holds. Both may be unknown.
template <class Predicate>
bool may_reach_edge(Node bounds, Node steps, const Predicate& is_edge) {
  if (!steps || holds_negative(steps) == Truth::no) return false;
  const auto values = known_values(bounds);
  const auto step_values = known_values(steps);
  if (!values || !step_values || values->size() != step_values->size()) return true;
  for (std::size_t i = 0; i < values->size(); ++i) {
    if (!is_nonnegative((*step_values)[i]) && is_edge(i, (*values)[i])) return true;
  }
  return false;
}

/// Whether the layer and `op::Slice` may take different elements.
inline bool slices_may_differ(Node ends, Node steps) {
  return may_reach_edge(
      ends, steps, [](std::size_t, const Dim& end) { return end.is_unknown() || is_largest_integer(end); });
}

/// The same for `op::StridedSlice`, at any size of the axes.
inline bool slices_may_differ(const op::StridedSlice& slice, Node begins, Node steps) {
  const std::int64_t unread =
      slice.begin_mask | slice.ellipsis_mask | slice.new_axis_mask | slice.shrink_axis_mask;
  return may_reach_edge(begins, steps, [&](std::size_t i, const Dim& begin) {
    return !mask_has(unread, i) && at_most(-1, begin) != Truth::yes;
  });
}

/// The layer takes the steps before the axes.
template <class Op>
Node decode_slice(Decoding& in) {
  if (slices_may_differ(in.input(2), in.input(3)) != std::is_same_v<Op, op::ov::Slice>) return {};
  return in.call<Op>(in.input(0), in.input(1), in.input(2), in.optional_input(4), in.input(3));
}

/// The operand at `index`, or a step of 1 for each start.
inline std::optional<Input> steps_input(Encoding& out, std::size_t index) {
  if (out.operand(index)) return out.as_list(out.operand(index));
  const auto count = axis_count_of(out.operand(1));
  const ElementType type = out.operand(1).element_type();
  if (!count) return std::nullopt;
  return Tensor::filled(is_integral(type) ? type : ElementType::i64, {*count}, 1);
}

inline bool add_slice(Encoding& out, const Input& ends) {
  const auto steps = steps_input(out, 4);
  if (!steps) return false;
  std::vector<Input> inputs{out.operand(0), out.as_list(out.operand(1)), ends, *steps};
  if (out.operand(3)) inputs.push_back(out.as_list(out.operand(3)));
  out.plain(std::move(inputs));
  return true;
}

/// The layer runs backwards to the start only if it is told so with the lowest integer.
inline bool encode_slice(Encoding& out) {
  if (!slices_may_differ(out.operand(2), out.operand(4))) return add_slice(out, out.as_list(out.operand(2)));
  auto ends = known_integers(out.operand(2));
  const auto steps = known_integers(out.operand(4));
  if (!ends || !steps || ends->size() != steps->size()) return false;
  for (std::size_t i = 0; i < ends->size(); ++i) {
    if ((*steps)[i] < 0 && is_largest_integer((*ends)[i])) (*ends)[i] = INT64_MIN;
  }
  return add_slice(out, Tensor::list(*ends));
}

struct MaskField {
  std::string_view name;
  std::int64_t op::StridedSlice::* bits;
};

/// The layer has each as a list of zeros and ones.
inline constexpr auto mask_fields = std::to_array<MaskField>({
    {"begin_mask", &op::StridedSlice::begin_mask},
    {"end_mask", &op::StridedSlice::end_mask},
    {"new_axis_mask", &op::StridedSlice::new_axis_mask},
    {"shrink_axis_mask", &op::StridedSlice::shrink_axis_mask},
    {"ellipsis_mask", &op::StridedSlice::ellipsis_mask},
});

template <class Op>
Node decode_strided_slice(Decoding& in) {
  constexpr std::size_t most_entries = 63;
  op::StridedSlice slice;
  for (const auto& [name, bits] : mask_fields) {
    const auto entries = in.data().get<Extents>(name);
    if (entries.size() > most_entries) return in.decline("with masks of more than 63 entries");
    for (std::size_t i = 0; i < entries.size(); ++i) slice.*bits |= std::int64_t{entries[i] == 1} << i;
  }
  const bool may_differ = slices_may_differ(slice, in.input(1), in.optional_input(3));
  return may_differ == std::is_same_v<Op, op::ov::StridedSlice> ? in.call(Op{slice}, in.inputs()) : Node();
}

inline bool add_strided_slice(Encoding& out, const op::StridedSlice& slice) {
  std::vector<Input> inputs{out.operand(0), out.as_list(out.operand(1)), out.as_list(out.operand(2))};
  if (const auto steps = steps_input(out, 3)) inputs.push_back(*steps);
  std::int64_t all_bits = 0;
  for (const MaskField& field : mask_fields) all_bits |= slice.*field.bits;
  const auto width = static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(all_bits)));
  Extents entries(static_cast<std::size_t>(axis_count_of(out.operand(1)).value_or(width)));
  Layer& layer = out.add("StridedSlice", 1, std::move(inputs));
  for (const auto& [name, bits] : mask_fields) {
    for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = mask_has(slice.*bits, i) ? 1 : 0;
    layer.set(name, entries);
  }
  return true;
}

/// Begins that are known to lie within their axes mean the same to the layer.
inline bool encode_strided_slice(Encoding& out) {
  const op::StridedSlice& slice = out.attributes<op::StridedSlice>();
  const bool is_same = !slices_may_differ(slice, out.operand(1), out.operand(3)) ||
                       (out.node().shape().is_static() &&
                        op::ov::StridedSlice{slice}.infer(out.node().inputs()).shape() == out.node().shape());
  return is_same && add_strided_slice(out, slice);
}

}  // namespace detail

template <>
inline constexpr Row row<op::Split>{
    .name = "Split",
    .differences = {constant_input("axis", 1), renamed("num_outputs", "num_splits")},
    .decode = detail::decode_split,
    .encode = detail::encode_split,
    .other_name = "VariadicSplit"};

template <>
inline constexpr Row row<op::Slice>{.name = "Slice",
                                    .versions = {8},
                                    .decode = detail::decode_slice<op::Slice>,
                                    .encode = detail::encode_slice};

template <>
inline constexpr Row row<op::StridedSlice>{.name = "StridedSlice",
                                           .decode = detail::decode_strided_slice<op::StridedSlice>,
                                           .encode = detail::encode_strided_slice};

template <>
inline constexpr Row row<op::ov::Slice>{
    .name = "Slice",
    .versions = {8},
    .decode = detail::decode_slice<op::ov::Slice>,
    .encode = [](Encoding& out) { return detail::add_slice(out, out.as_list(out.operand(2))); }};

template <>
inline constexpr Row row<op::ov::StridedSlice>{.name = "StridedSlice",
                                               .decode = detail::decode_strided_slice<op::ov::StridedSlice>,
                                               .encode = [](Encoding& out) {
                                                 return detail::add_strided_slice(
                                                     out, out.attributes<op::ov::StridedSlice>().masks);
                                               }};

}  // namespace graft::openvino
