#pragma once

// If and Loop. What a layer hands to a body unchanged is a free variable of the node's body.

#include <graft/formats/openvino/detail/hooks.hpp>
#include <graft/ops/control.hpp>
#include <graft/ops/logic.hpp>

namespace graft::openvino {
namespace detail {

inline Body decode_branch(Decoding& in, std::string_view name) {
  const PortMap map = in.port_map(name);
  std::vector<Node> arguments(in.body_parameters(name).size());
  for (const PortMap::Input& entry : map.inputs) arguments[entry.parameter] = in.input(entry.input);
  return in.body([&](Builder& inner) {
    const std::vector<Node> results = in.inline_body(name, arguments, inner);
    std::vector<Output> outputs;
    outputs.reserve(map.outputs.size());
    for (const PortMap::Output& entry : map.outputs) outputs.emplace_back(results[entry.result]);
    inner.outputs(outputs);
  });
}

inline Node decode_if(Decoding& in) {
  const Body then_body = decode_branch(in, "then_body");
  return in.call<op::If>(in.input(0), then_body, decode_branch(in, "else_body"));
}

inline bool encode_if(Encoding& out) {
  PortMap map;
  for (std::size_t i = 0; i < out.node().type().members().size(); ++i) map.outputs.push_back({i});
  out.plain({out.operand(0)}).bodies = {{*out.operand(1).as<Body>(), map, "then_body"},
                                        {*out.operand(2).as<Body>(), map, "else_body"}};
  return true;
}

/// A Loop fits if it slices no input, and each output is a carried value or all iterations along axis 0.
class LoopDecoder {
 public:
  explicit LoopDecoder(Decoding& in) : in_(in), map_(in.port_map()), types_(in.body_parameters()) {}

  Node decode() {
    if (!fits()) return in_.decline("with a sliced input, or an output that is neither carried nor stacked");
    std::vector<Node> operands{in_.body([&](Builder& inner) { fill(inner); }), trip_count(), in_.input(1)};
    if (!has_parts_of_one_) return in_.decline("with an output that joins parts of a size other than 1");
    for (const PortMap::BackEdge& edge : map_.back_edges)
      operands.push_back(in_.input(feed_of(edge.parameter)->input));
    const Node loop = in_.call(op::Loop{}, operands);
    std::vector<Node> results;
    results.reserve(map_.outputs.size());
    std::size_t next_scanned = map_.back_edges.size();
    for (const PortMap::Output& output : map_.outputs)
      results.push_back(in_.element(loop, output.slicing ? next_scanned++ : carried_index(output.result)));
    return in_.call(op::MakeTuple{}, results);
  }

 private:
  const PortMap::Input* feed_of(std::size_t parameter) const {
    for (const PortMap::Input& entry : map_.inputs) {
      if (entry.parameter == parameter) return &entry;
    }
    return nullptr;
  }

  std::size_t carried_index(std::size_t result) const {
    std::size_t index = 0;
    while (index < map_.back_edges.size() && map_.back_edges[index].result != result) ++index;
    return index;
  }

  bool fits() const {
    for (const PortMap::Input& entry : map_.inputs) {
      if (entry.slicing) return false;
    }
    for (const PortMap::BackEdge& edge : map_.back_edges) {
      if (feed_of(edge.parameter) == nullptr) return false;
    }
    for (const PortMap::Output& output : map_.outputs) {
      if (output.slicing ? *output.slicing != PortMap::Slicing{}
                         : carried_index(output.result) == map_.back_edges.size())
        return false;
    }
    return !map_.iteration ||
           (is_integral(types_[*map_.iteration].element_type()) &&
            types_[*map_.iteration].shape().element_count().is(1) && feed_of(*map_.iteration) == nullptr);
  }

  /// To the layer a negative count means no limit. The writer takes the Where out again.
  Node trip_count() {
    const Node count = in_.input(0);
    const Truth is_negative = holds_negative(count);
    if (is_negative != Truth::unknown) return is_negative == Truth::yes ? Node() : count;
    if (!is_integral(count.element_type())) return count;
    const Tensor most = Tensor::filled(count.element_type(), {}, __builtin_inf());
    return in_.call<op::Where>(in_.call<op::Less>(count, 0), most, count);
  }

  std::vector<Node> add_parameters(Builder& inner) const {
    const Type counter = map_.iteration ? types_[*map_.iteration] : Type(ElementType::i64, {});
    Node iteration = inner.parameter("", {ElementType::i64, counter.shape()});
    inner.parameter("", {ElementType::boolean, {}});
    if (counter.element_type() != ElementType::i64)
      iteration = inner.call(op::Cast{counter.element_type()}, iteration);
    std::vector<Node> arguments(types_.size(), iteration);
    for (const PortMap::Input& entry : map_.inputs) arguments[entry.parameter] = in_.input(entry.input);
    for (const PortMap::BackEdge& edge : map_.back_edges)
      arguments[edge.parameter] = inner.parameter("", types_[edge.parameter]);
    return arguments;
  }

  void fill(Builder& inner) {
    const std::vector<Node> results = in_.inline_body("body", add_parameters(inner), inner);
    std::vector<Output> outputs{map_.condition ? results[*map_.condition]
                                               : inner.constant(Tensor::scalar(true))};
    for (const PortMap::BackEdge& edge : map_.back_edges) outputs.emplace_back(results[edge.result]);
    for (const PortMap::Output& output : map_.outputs) {
      if (output.slicing) outputs.emplace_back(without_leading_axis(results[output.result], inner));
    }
    inner.outputs(outputs);
  }

  Node without_leading_axis(Node part, Builder& inner) {
    const bool is_unsqueezed = part.is<op::Unsqueeze>() && known_integers(part.input(1)) == Extents{0};
    has_parts_of_one_ = has_parts_of_one_ && (is_unsqueezed || part.shape()[0].is(1));
    return has_parts_of_one_ ? inner.call<op::Squeeze>(part, Tensor::list(Extents{0})) : part;
  }

  Decoding& in_;
  PortMap map_;
  std::vector<Type> types_;
  bool has_parts_of_one_ = true;
};

inline Input trip_count_input(Node count) {
  if (!count) return Tensor::scalar(std::int64_t{-1});
  const bool is_guarded =
      count.is<op::Where>() && count.input(0).is<op::Less>() && count.input(0).input(0) == count.input(2) &&
      constant_number(count.input(0).input(1)) == 0 && constant_number(count.input(1)) >= INT32_MAX;
  if (is_guarded) return count.input(2);
  return holds_negative(count) == Truth::yes ? Input(Tensor::scalar(std::int64_t{0})) : Input(count);
}

inline bool encode_loop(Encoding& out) {
  const FuncGraph body = *out.operand(0).as<Body>();
  std::vector<Input> inputs{trip_count_input(out.operand(1)),
                            out.operand(2) ? Input(out.operand(2)) : Input(Tensor::scalar(true))};
  PortMap map{.condition = 0};
  if (body.parameters()[0].use_count() != 0) map.iteration = 0;
  for (const Node initial : out.node().inputs().after(3)) {
    const std::size_t index = inputs.size();
    inputs.emplace_back(initial);
    map.inputs.push_back({index, index});
    map.back_edges.push_back({index - 1, index});
    map.outputs.push_back({index - 1});
  }
  for (std::size_t result = inputs.size() - 1; result < body.outputs().size(); ++result)
    map.outputs.push_back({result, PortMap::Slicing{}, true});
  // A body runs only while its condition holds.
  if (const Node condition = body.parameters()[1]; condition.use_count() != 0) {
    map.inputs.push_back({inputs.size(), 1});
    inputs.emplace_back(Tensor::scalar(true).reshaped(Extents(condition.shape().dims().size(), 1)));
  }
  out.plain(std::move(inputs)).bodies = {{body, std::move(map)}};
  return true;
}

}  // namespace detail

template <>
inline constexpr Row row<op::If>{
    .name = "If", .versions = {8}, .decode = detail::decode_if, .encode = detail::encode_if};

template <>
inline constexpr Row row<op::Loop>{.name = "Loop",
                                   .versions = {5},
                                   .decode = [](Decoding& in) { return detail::LoopDecoder(in).decode(); },
                                   .encode = detail::encode_loop};

}  // namespace graft::openvino
