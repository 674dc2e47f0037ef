#pragma once

// What the definitions of Opaque operators are written with. Each tensor's `value` is the operand at hand.

#include <graft/formats/tflite/detail/graph_reader.hpp>
#include <graft/ir/builder.hpp>

namespace graft::tflite::detail::running {

using X = const FileOperator&;

/// What an operator gives, and what it leaves in those of its inputs that are variables, by their places.
struct Effects {
  std::vector<Node> results;
  std::vector<std::pair<std::size_t, Node>> assigned = {};
};

inline Node operand(X x, std::size_t place) { return x.input(place).value; }

inline Node shaped(X x, std::size_t place, const Shape& wanted) {
  require(x.shape(place).has_rank(wanted.rank()) && equal(x.shape(place), wanted) != Truth::no, "with ",
          x.input(place).type, " as input ", place);
  return operand(x, place);
}

inline Node unquantized(X x, std::size_t place) {
  const Type& type = x.input(place).type;
  require(!type.is_quantized() && is_computable(type.element_type()), "on ", type);
  return operand(x, place);
}

inline Node as_reals(Builder& b, Node value) {
  if (value.type().is_quantized()) return b.call<op::Dequantize>(value);
  require(value.element_type() == ElementType::f32, "with elements of type ", value.element_type());
  return value;
}

/// Reals, stored as a value of that type is.
inline Node stored_like(Builder& b, Node reals, const Type& type) {
  if (!type.is_quantized()) return reals;
  return b.call(op::Quantize{type.element_type(), type.quantization()}, reals);
}

/// The same stored numbers, standing for what `type` says. Kernels that copy do not look at scales.
inline Node read_as(Builder& b, Node value, const Type& type) {
  if (type.element_type() == ElementType::unknown) return value;
  require(value.element_type() == type.element_type(), "with a result of type ", type.element_type());
  if (value.type().quantization() == type.quantization()) return value;
  if (const auto constant = value.as<Constant>()) return b.constant(*constant, type.quantization());
  return b.call(op::Quantized{op::Identity{}, type.element_type(), type.quantization(), true}, value);
}

/// The call that a draft describes, with `first` for input 0. If quantised, it is stored as the result is.
inline Node drafted(Builder& b, X x, const Draft& draft, Node first) {
  std::vector<Node> operands;
  operands.reserve(draft.operands.size());
  for (const OperandSource& source : draft.operands) {
    if (!source.place) {
      operands.push_back(b.constant(source.made));
    } else {
      operands.push_back(*source.place == 0 ? first : operand(x, *source.place));
    }
  }
  const AnyOp op = wrapped_for(draft.op, Scales::any, operands, x.output(0).type);
  return b.call_erased(op.info(), op.erased(), operands);
}

inline Node reshaped(Builder& b, Node value, const Extents& sizes) {
  return b.call<op::Reshape>(value, index_list(sizes));
}

inline Node part_of(Builder& b, Node value, Bits axis, Bits start, Bits end) {
  return b.call<op::Slice>(value, index_list({start}), index_list({end}), index_list({axis}));
}

inline Node joined(Builder& b, Bits axis, const std::vector<Node>& parts) {
  return b.call(op::Concat{axis}, parts);
}

/// A number that sizes are made of.
inline Bits positive(Bits number, std::string_view name) {
  constexpr Bits most = 1 << 24;
  require(number > 0 && number <= most, "with ", name, " ", number);
  return number;
}

}  // namespace graft::tflite::detail::running
