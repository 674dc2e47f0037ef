#pragma once

// Chains of f32 arithmetic as code, in a kernel of their own or at the end of another.

#include <graft/runtime/detail/opencl/kernel_text.hpp>

namespace graft::detail::fast::on_opencl {

/// In terms of x, of the second operand y, and of alpha and beta. Empty for a node type's own function.
inline std::string_view expression_of(Operation operation) {
  using enum Operation;
  switch (operation) {
    case add: return "x + y";
    case subtract: return "x - y";
    case subtract_from: return "y - x";
    case multiply: return "x * y";
    case divide: return "x / y";
    case divide_into: return "y / x";
    case maximum: return "larger(x, y)";
    case minimum: return "smaller(x, y)";
    case parametric_relu: return "x < 0 ? x * y : x";
    case copy: return "x";
    case affine: return "x * alpha + beta";
    case leaky_relu: return "x < 0 ? x * alpha : x";
    case hard_swish: return "x * at_most(at_least(x * (1.0f / 6) + 0.5f, 0), 1)";
    case sigmoid: return "1 / (1 + exp(-x))";
    case swish: return "x / (1 + exp(-alpha * x))";
    case tanh: return "tanh(x)";
    case gelu: return "0.5f * x * (1 + erf(x * M_SQRT1_2_F))";
    case tanh_gelu: return "x / (1 + exp(x * (-1.5957691f - 0.071354816f * x * x)))";
    case erf: return "erf(x)";
    case exp: return "exp(x)";
    case sqrt: return "sqrt(x)";
    case abs: return "fabs(x)";
    case square: return "x * x";
    case reciprocal: return "1 / x";
    case sin: return "sin(x)";
    case cos: return "cos(x)";
    case log: return "log(x)";
    case scalar: break;
  }
  return {};
}

inline bool has_code(const Stage& stage) { return !expression_of(stage.operation).empty(); }

inline std::string exact_text(float x) { return cat("as_float(", std::bit_cast<std::uint32_t>(x), "u)"); }

/// One line of statements that take x through the stages. `load(operand)` gives the code for a second
/// operand.
std::string code_of(std::span<const Stage> stages, const auto& load) {
  std::string code;
  for (const Stage& stage : stages) {
    code += cat("{ const float alpha = ", exact_text(stage.alpha), ", beta = ", exact_text(stage.beta), "; ");
    if (stage.is_binary()) code += cat("const Floats y = ", load(stage.operand), "; ");
    code += cat("x = ", expression_of(stage.operation), "; } ");
    if (stage.bounds.low != -infinity) code += cat("x = at_least(x, ", exact_text(stage.bounds.low), "); ");
    if (stage.bounds.high != infinity) code += cat("x = at_most(x, ", exact_text(stage.bounds.high), "); ");
  }
  return code;
}

/// Defines FINISH, which stores `count` lanes of x as element `at` of the result, whose filter is `channel`.
inline void add_finish(KernelText& kernel, const Linear& op, const Request& request) {
  const auto load = [&](std::size_t index) {
    const std::string name = cat("operand_", index);
    const Index size = request[index].size();
    kernel.operand(name, index);
    if (size == op.layout.all_filters()) return cat("load_some(", name, " + channel, count)");
    return size == 1 ? cat("*", name) : cat("load_some(", name, " + at, count)");
  };
  kernel.declare(cat("\n#define FINISH ", code_of(op.stages, load), "store_some(x, to + at, count)\n"))
      .result("to");
}

inline MaybeRoutine routine_for(const Elementwise& op, const Request& request, const Target& target) {
  const Walk walk = broadcasting_walk(request);
  if (!std::all_of(op.stages.begin(), op.stages.end(), has_code) || !KernelText::can_follow(walk)) return {};
  KernelText kernel(target, target.lanes());
  std::string starts;
  const auto load = [&](std::size_t index) {
    const std::string name = cat("operand_", index);
    kernel.operand(name, index).strides(name + "_strides", walk, index);
    starts += cat("global const float* ", name, "_row = ", name, " + place_of(at, ", name, "_strides); ");
    return walk.column_stride(index) == 0 ? cat("*", name, "_row")
                                          : cat("load_some(", name, "_row + column, end - column)");
  };
  const std::string first = load(0), code = code_of(op.stages, load);
  if (!kernel.result("to").sizes(walk).fits_device()) return {};
  const std::string body = cat("EACH_ROW { const int8 at = coordinates_of(row, sizes); ", starts,
                               "EACH_COLUMN { Floats x = ", first, "; ", code,
                               "store_some(x, to + row * share.s1 + column, end - column); } }");
  return launching("elementwise", {kernel.over(walk.all_rows(), walk.columns(), body)});
}

}  // namespace graft::detail::fast::on_opencl
