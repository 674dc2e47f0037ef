#pragma once

// Builtins that are a node type as they stand: the same operands, and the default of every attribute.

#include <graft/ir/any_op.hpp>
#include <graft/ops.hpp>

namespace graft::tflite::detail {

struct Twin {
  std::string_view name;
  TypeId id;
  AnyOp (*make)();
  /// How many operands the builtin takes.
  std::size_t operand_count;
};

template <class Op>
constexpr Twin twin(std::string_view name, std::size_t operand_count = Op::arity.max) {
  return {name, type_id<Op>, [] { return AnyOp(Op{}); }, operand_count};
}

inline constexpr Twin twins[] = {twin<op::Abs>("ABS"),
                                 twin<op::Add>("ADD"),
                                 twin<op::Ceil>("CEIL"),
                                 twin<op::Cos>("COS"),
                                 twin<op::Dequantize>("DEQUANTIZE"),
                                 twin<op::Div>("DIV"),
                                 twin<op::Elu>("ELU"),
                                 twin<op::Equal>("EQUAL"),
                                 twin<op::Exp>("EXP"),
                                 twin<op::Floor>("FLOOR"),
                                 twin<op::FloorDiv>("FLOOR_DIV"),
                                 twin<op::Mod>("FLOOR_MOD"),
                                 twin<op::GatherND>("GATHER_ND"),
                                 twin<op::Greater>("GREATER"),
                                 twin<op::GreaterOrEqual>("GREATER_EQUAL"),
                                 twin<op::HardSwish>("HARD_SWISH"),
                                 twin<op::Less>("LESS"),
                                 twin<op::LessOrEqual>("LESS_EQUAL"),
                                 twin<op::Log>("LOG"),
                                 twin<op::And>("LOGICAL_AND"),
                                 twin<op::Not>("LOGICAL_NOT"),
                                 twin<op::Or>("LOGICAL_OR"),
                                 twin<op::Sigmoid>("LOGISTIC"),
                                 twin<op::LogSoftmax>("LOG_SOFTMAX"),
                                 twin<op::Max>("MAXIMUM", 2),
                                 twin<op::Min>("MINIMUM", 2),
                                 twin<op::Mul>("MUL"),
                                 twin<op::Neg>("NEG"),
                                 twin<op::tflite::NotEqual>("NOT_EQUAL"),
                                 twin<op::Pow>("POW"),
                                 twin<op::PRelu>("PRELU"),
                                 twin<op::Range>("RANGE"),
                                 twin<op::Relu>("RELU"),
                                 twin<op::Round>("ROUND"),
                                 twin<op::Rsqrt>("RSQRT"),
                                 twin<op::Where>("SELECT_V2"),
                                 twin<op::Sign>("SIGN"),
                                 twin<op::Sin>("SIN"),
                                 twin<op::Sqrt>("SQRT"),
                                 twin<op::SquaredDifference>("SQUARED_DIFFERENCE"),
                                 twin<op::Sub>("SUB"),
                                 twin<op::Tanh>("TANH"),
                                 twin<op::Tile>("TILE")};

/// Which operand's element type picks the kernel.
constexpr std::size_t main_operand(TypeId node_type) { return node_type == type_id<op::Where> ? 1 : 0; }

/// L2_NORMALIZATION divides by at least 1e-6.
inline constexpr float least_square_sum = 1e-12F;

}  // namespace graft::tflite::detail
