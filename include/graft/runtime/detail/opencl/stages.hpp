#pragma once

// Chains of f32 arithmetic as code, in a kernel of their own or at the end of another.

#include <graft/ops/activation.hpp>
#include <graft/ops/math.hpp>
#include <graft/runtime/detail/opencl/kernel_text.hpp>

namespace graft::detail::fast::on_opencl {

inline std::string exact_text(float x) { return cat("as_float(", std::bit_cast<std::uint32_t>(x), "u)"); }

/// In terms of x and of the second operand y. Empty for a node type whose `scalar` takes no Formula.
inline std::string expression_of(const Stage& stage) {
  using enum Operation;
  switch (stage.operation) {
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
    case affine: return cat("x * ", exact_text(stage.alpha), " + ", exact_text(stage.beta));
    case abs: return "fabs(x)";
    case square: return "x * x";
    case leaky_relu: return formula_of(op::LeakyRelu{stage.alpha});
    case hard_swish: return formula_of(op::HardSwish());
    case sigmoid: return formula_of(op::Sigmoid());
    case swish: return formula_of(op::Swish{stage.alpha});
    case tanh: return formula_of(op::Tanh());
    case gelu: return formula_of(op::Gelu());
    case tanh_gelu: return formula_of(op::Gelu{op::GeluApproximation::tanh});
    case erf: return formula_of(op::Erf());
    case exp: return formula_of(op::Exp());
    case sqrt: return formula_of(op::Sqrt());
    case reciprocal: return formula_of(op::Reciprocal());
    case sin: return formula_of(op::Sin());
    case cos: return formula_of(op::Cos());
    case log: return formula_of(op::Log());
    case scalar: break;
  }
  return stage.scalar.formula(stage.scalar.op);
}

inline bool has_code(const Stage& stage) { return !expression_of(stage).empty(); }

/// One line of statements that take x through the stages. `load(operand)` gives the code for a second
/// operand.
std::string code_of(std::span<const Stage> stages, const auto& load) {
  std::string code;
  for (const Stage& stage : stages) {
    code += cat("{ ", stage.is_binary() ? cat("const Floats y = ", load(stage.operand), "; ") : "",
                "x = ", expression_of(stage), "; } ");
    if (stage.bounds.low != -infinity) code += cat("x = at_least(x, ", exact_text(stage.bounds.low), "); ");
    if (stage.bounds.high != infinity) code += cat("x = at_most(x, ", exact_text(stage.bounds.high), "); ");
  }
  return code;
}

/// Stores `count` lanes of x, which are steps from zero, at `at`. A NaN becomes the lowest level.
inline std::string code_to_store_levels(KernelText& kernel, ElementType type, Bounds steps,
                                        std::int32_t zero_point, std::string_view rounding = "rint") {
  kernel.real("lowest", steps.low).real("highest", steps.high).number("zero_point", zero_point);
  return cat("x = at_most(x > lowest ? x : real(lowest), highest); store_",
             type == ElementType::i8 ? "char" : "uchar", "(CONVERT(int, W, ", rounding,
             "(x)) + zero_point, to + at, count); ");
}

/// Halves go to the even level, unless it `rounds_away` as TFLite does.
inline MaybeRoutine routine_for(const QuantizedElementwise& op, const Request& request, const Target& target,
                                bool rounds_away = false) {
  const Walk walk = broadcasting_walk(request);
  if (!std::all_of(op.stages.begin(), op.stages.end(), has_code) || !KernelText::can_follow(walk)) return {};
  KernelText kernel(target, target.lanes());
  std::string starts;
  const auto load = [&](std::size_t index) {
    const std::string name = cat("operand_", index);
    const Levels& levels = op.sources.at(index);
    const std::string_view type = type_name(request[index]);
    kernel.operand(name, index, type).strides(name + "_strides", walk, index);
    starts +=
        cat("global const ", type, "* ", name, "_row = ", name, " + place_of(at, ", name, "_strides); ");
    std::string stored = walk.column_stride(index) == 0 ? cat("*", name, "_row")
                                                        : cat("load_", levels.is_real() ? "some" : type, "(",
                                                              name, "_row + column, count)");
    if (levels.is_real()) return stored;
    kernel.number(name + "_zero", levels.zero_point).real(name + "_scale", levels.scale);
    return cat("CONVERT(float, W, (Ints)(", stored, " - ", name, "_zero)) * ", name, "_scale");
  };
  std::string code = cat("Floats x = ", load(0), "; ");
  code += code_of(op.stages, load);
  if (op.target.is_real()) {
    code += "store_some(x, to + at, count);";
  } else {
    kernel.real("scale", op.target.scale).divide_exactly();
    code += cat("x /= scale; ", rounds_away ? "x = x == x ? x : real(-zero_point); " : "",
                code_to_store_levels(kernel, op.target.type, op.target.steps(), op.target.zero_point,
                                     rounds_away ? "round" : "rint"));
  }
  if (!kernel.result("to", 0, type_name(request.result())).sizes(walk).fits_device()) return {};
  const std::string body =
      cat("EACH_ROW { const int8 at = coordinates_of(row, sizes); ", starts,
          "EACH_COLUMN { const int at = row * share.s1 + column, count = end - column; ", code, " } }");
  return launching("elementwise", {kernel.over(walk.all_rows(), walk.columns(), body)});
}

inline MaybeRoutine routine_for(const Elementwise& op, const Request& request, const Target& target) {
  return routine_for(QuantizedElementwise{op, std::vector<Levels>(request.operands.size())}, request, target);
}

}  // namespace graft::detail::fast::on_opencl
