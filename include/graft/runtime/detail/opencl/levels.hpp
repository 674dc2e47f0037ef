#pragma once

// Quantising, and the calls on 8-bit tensors other than layers, pools and chains of stages.

#include <graft/eval/tflite.hpp>
#include <graft/runtime/detail/forms/levels.hpp>
#include <graft/runtime/detail/opencl/finishing.hpp>
#include <graft/runtime/detail/opencl/mapping.hpp>
#include <graft/runtime/detail/opencl/rows.hpp>

namespace graft::detail::fast::on_opencl {

inline MaybeRoutine looking_up(const Request& request, const Target& target) {
  const Tensor table = table_of(request);
  if (!table) return {};
  const bool takes_two = takes_two_levels(table);
  Request levels = request;
  levels.operands.resize(takes_two ? 2 : 1);
  const Walk walk = broadcasting_walk(levels);
  if (!KernelText::can_follow(walk)) return {};
  KernelText kernel(target, 1);
  kernel.memory("global const uchar* table", target.upload(table.bytes()));
  const std::array operands{Array{0, "uchar"}, Array{1, "uchar"}};
  return launching("table 8-bit", {mapping(kernel, walk, std::span(operands).first(levels.operands.size()),
                                           {0, "uchar"}, takes_two ? "table[a * 256 + b]" : "table[a]")});
}

inline MaybeRoutine resizing_levels(const op::tflite::Resize& op, const Request& request,
                                    const Target& target) {
  if (!image_fits_tables(request)) return {};
  const Extents &from = request[0].extents, &to = request.result().extents;
  const std::string_view type = type_name(request[0]);
  std::vector<cl_int4> taps;
  for (const std::size_t axis : {1U, 2U}) {
    const auto [before, after, weights] = ImageAxisTaps(op, from[axis], to[axis]);
    for (std::size_t i = 0; i < weights.size(); ++i)
      taps.push_back({{narrowed(before[i]), narrowed(after[i]), std::bit_cast<cl_int>(weights[i])}});
  }
  KernelText kernel(target, target.lanes());
  kernel.define("LOAD_LEVELS", cat("load_", type)).define("STORE_LEVELS", cat("store_", type));
  kernel.operand("from", 0, type).result("to", 0, type).list("int4", "taps", taps);
  kernel.four("sizes", {from[1], from[2], to[1], to[2]});
  return launching("resize 8-bit", {kernel.over(to[0] * to[1] * to[2], to[3], R"cl(
#define PIXEL(y, x) CONVERT(float, W, LOAD_LEVELS(from + ((image + y) * sizes.s1 + x) * share.s1 + column, end - column))
#define STRETCHED(y) (PIXEL(y, across.s0) + (PIXEL(y, across.s1) - PIXEL(y, across.s0)) * as_float(across.s2))
  EACH_ROW {
    const int line = row / sizes.s3, image = line / sizes.s2 * sizes.s0;
    const int4 down = taps[line % sizes.s2], across = taps[sizes.s2 + row % sizes.s3];
    EACH_COLUMN {
      const Floats x = STRETCHED(down.s0) * (1 - as_float(down.s2)) + STRETCHED(down.s1) * as_float(down.s2);
      STORE_LEVELS(CONVERT(int, W, round(x)), to + row * share.s1 + column, end - column);
    }
  })cl",
                                                4)});
}

inline MaybeRoutine routine_for(const op::Quantized& op, const Request& request, const Target& target) {
  if (const auto* arg = op.operation.as<op::ArgMax>(); arg != nullptr && keeps_order(request[0]))
    return routine_for(*arg, request, target);
  if (const auto* arg = op.operation.as<op::ArgMin>(); arg != nullptr && keeps_order(request[0]))
    return routine_for(*arg, request, target);
  if (!keeps_levels(op, request)) return looking_up(request, target);
  if (const auto* resize = op.operation.as<op::tflite::Resize>())
    return resizing_levels(*resize, request, target);
  if (const auto* pad = op.operation.as<op::Pad>()) return routine_for(*pad, request, target, zero_of(op));
  if (const auto* gather = op.operation.as<op::Gather>()) return routine_for(*gather, request, target);
  if (const auto* gather = op.operation.as<op::GatherND>()) return routine_for(*gather, request, target);
  MaybeMovement movement;
  for_each_type<Movements>([&]<class Op> {
    if (const auto* moving = op.operation.as<Op>()) movement = movement_of(*moving, request);
  });
  return movement ? copying(*movement, request, target) : looking_up(request, target);
}

inline MaybeRoutine routine_for(const op::Quantize& /*op*/, const Request& request, const Target& target) {
  if (!request[0].is_f32() || !has_usual_levels(request.result())) return looking_up(request, target);
  return routine_for(QuantizedElementwise{{}, {Levels()}, levels_in(request.result())}, request, target,
                     true);
}

inline MaybeRoutine routine_for(const op::Dequantize& /*op*/, const Request& request, const Target& target) {
  if (!has_usual_levels(request[0])) return {};
  return routine_for(QuantizedElementwise{{}, {levels_in(request[0])}}, request, target);
}

inline MaybeRoutine routine_for(const Requantized& op, const Request& request, const Target& target) {
  const Index columns = request[0].extents.back();
  KernelText kernel(target, target.lanes());
  const std::string code = code_to_requantize(
      kernel, *op.filters, {op.to, 1, static_cast<std::int32_t>(op.quantization.zero_points[0])});
  kernel.operand("from", 0).result("to", 0, type_name(request.result()));
  return launching("quantize", {kernel.over(request[0].size() / columns, columns,
                                            cat(R"cl(
  EACH_ROW EACH_COLUMN {
    const int channel = column, count = end - column, at = row * filters + column;
    Ints sums = CONVERT(int, W, at_most(at_least(load_some(from + at, count), -0x1p30f), 0x1p30f));
    )cl",
                                                code, "}"))});
}

/// Finds the range of each of some shares, then the levels that span them all, and then quantises.
inline MaybeRoutine routine_for(const op::DynamicQuantizeLinear& /*op*/, const Request& request,
                                const Target& target) {
  if (!request[0].is_f32()) return {};
  const Index size = request[0].size(), vectors = divide_up(size, target.lanes());
  const Index shares = std::min<Index>(divide_up(vectors, 16), target.facts().is_cpu ? 8 : 1024);
  const auto on_ranges = [&](Index lanes) {
    return KernelText(target, lanes).scratch("ranges", "float2").number("shares", shares);
  };
  KernelText finding = on_ranges(target.lanes()), spanning = on_ranges(1), rounding(target, target.lanes());
  finding.operand("from", 0).number("size", size);
  spanning.result("scale", 1).result("zero_point", 2, "uchar").divide_exactly();
  rounding.operand("from", 0)
      .result("to", 0, "uchar")
      .result("scale", 1)
      .result("zero_point", 2, "uchar")
      .divide_exactly();
  return launching("quantize",
                   {finding.on({shares, 1, 1}, R"cl(
  if (get_global_id(0) >= shares) return;
  FloatLanes low, high;
  low.whole = high.whole = 0;
  for (int at = get_global_id(0) * W; at < size; at += shares * W) {
    const Floats x = load_some(from + at, size - at);
    low.whole = at_most(low.whole, x);
    high.whole = at_least(high.whole, x);
  }
  float2 range = 0;
  EACH_LANE range = (float2)(fmin(range.s0, low.lanes[lane]), fmax(range.s1, high.lanes[lane]));
  ranges[get_global_id(0)] = range;)cl"),
                    spanning.on({1, 1, 1}, R"cl(
  float low = 0, high = 0;
  for (int i = 0; i < shares; ++i) {
    low = fmin(low, ranges[i].s0);
    high = fmax(high, ranges[i].s1);
  }
  *scale = high > low ? (high - low) / 255 : 1;
  *zero_point = fmin(fmax(rint(-low / *scale), 0), 255);)cl"),
                    rounding.over(1, size, R"cl(
  const float lowest = -*zero_point;
  EACH_ROW EACH_COLUMN {
    Floats x = load_some(from + column, end - column) / *scale;
    x = at_most(x > lowest ? x : real(lowest), lowest + 255);
    store_uchar(CONVERT(int, W, rint(x)) + (int)*zero_point, to + column, end - column);
  })cl")},
                   {.scratch_bytes = shares * 2 * float_size});
}

}  // namespace graft::detail::fast::on_opencl
