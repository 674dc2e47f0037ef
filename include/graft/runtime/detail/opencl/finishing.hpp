#pragma once

// What a layer's kernel does to its sums.

#include <graft/runtime/detail/opencl/stages.hpp>

namespace graft::detail::fast::on_opencl {

/// For a layer whose second operands have one element, one for each filter, or the result's shape.
inline std::string code_to_finish(KernelText& kernel, std::span<const Stage> stages, const Request& request) {
  const auto load = [&](std::size_t index) {
    const std::string name = cat("operand_", index);
    const Index size = request[index].size();
    kernel.operand(name, index);
    if (size == request.result().extents.back()) return cat("load_some(", name, " + channel, count)");
    return size == 1 ? cat("*", name) : cat("load_some(", name, " + at, count)");
  };
  return code_of(stages, load) + "store_some(x, to + at, count); ";
}

/// Defines FINISH, which stores `count` lanes of sums as element `at` of the result, whose filter is
/// `channel`.
inline void add_finish(KernelText& kernel, const Linear& op, const Request& request) {
  kernel
      .declare(cat("\n#define FINISH(sums) { Floats x = sums; ", code_to_finish(kernel, op.stages, request),
                   "}\n"))
      .result("to");
}

/// Makes levels of `sums` in fixed point.
inline std::string code_to_requantize(KernelText& kernel, const QuantizedFilters& filters,
                                      const Levels& levels, std::int32_t minimum = INT32_MIN,
                                      std::int32_t maximum = INT32_MAX) {
  const std::size_t count = filters.multipliers.size();
  std::vector<std::int32_t> scaling(3 * count);
  for (std::size_t i = 0; i < count; ++i) {
    scaling[i] = filters.bias[i];
    scaling[count + i] = filters.multipliers[i].mantissa();
    scaling[2 * count + i] = filters.multipliers[i].shift();
  }
  const bool is_signed = levels.type == ElementType::i8;
  kernel.declare(driver::requantizing_source).list("int", "scaling", scaling);
  kernel.number("filters", std::ssize(filters.multipliers)).number("zero_point", levels.zero_point);
  kernel.number("lowest", std::max(minimum, is_signed ? INT8_MIN : 0))
      .number("highest", std::min(maximum, is_signed ? INT8_MAX : UINT8_MAX));
  return cat("sums = AS(int, W, AS(uint, W, sums) + AS(uint, W, load_int(scaling + channel, count))); ",
             "const Ints mantissa = load_int(scaling + filters + channel, count); ",
             "const Ints shift = load_int(scaling + 2 * filters + channel, count); ",
             "REQUANTIZE(W, sums, mantissa, shift, zero_point, lowest, highest) store_",
             is_signed ? "char" : "uchar", "(sums, to + at, count); ");
}

inline void add_finish(KernelText& kernel, const QuantizedLinear& op, const Request& request) {
  const std::string_view type = type_name(request.result());
  std::string code = "store_int(sums, to + at, count);";
  if (op.quantization) {
    code = code_to_requantize(kernel, *op.filters, {op.to, 1, op.zero_point}, op.minimum, op.maximum);
  } else if (!op.scales.empty()) {
    kernel.list("float", "scales", op.scales).list("float", "bias", op.bias);
    code =
        "Floats x = CONVERT(float, W, sums) * load_some(scales + channel, count) + load_some(bias + channel, "
        "count); ";
    code += is_byte(op.to) ? code_to_store_levels(kernel, op.to, op.steps, op.zero_point)
                           : code_to_finish(kernel, op.stages, request);
  }
  kernel.declare(cat("\n#define FINISH(given) { Ints sums = AS(int, W, given); ", code, " }\n"))
      .result("to", 0, type);
}

}  // namespace graft::detail::fast::on_opencl
