#pragma once

// Gathers and resizing, whose elements come from places that a list gives.

#include <graft/runtime/detail/forms/movement.hpp>
#include <graft/runtime/detail/forms/resizing.hpp>
#include <graft/runtime/detail/opencl/kernel_text.hpp>

namespace graft::detail::fast::on_opencl {

inline auto bad_index_among(Extents sizes) {
  return [sizes = std::move(sizes)](std::int64_t index) {
    return cat("index ", index, " is out of range for ", sizes.size() == 1 ? "an axis of " : "axes of ",
               join(sizes));
  };
}

/// Picks slices by indices into the `count` axes from `axis` on.
inline MaybeRoutine picking(const Request& request, std::size_t axis, std::size_t count,
                            const Target& target) {
  const ElementType type = request[1].type.element_type();
  if (!has_usual_width(request[0]) || (type != ElementType::i64 && type != ElementType::i32) || count > 8)
    return {};
  const std::span all(request[0].extents);
  const Extents sizes(all.begin() + static_cast<Index>(axis), all.begin() + static_cast<Index>(axis + count));
  const Index outer = product_of(all.first(axis)), slice = product_of(all.subspan(axis + count));
  const Index picks = request[1].size() / static_cast<Index>(count);
  KernelText kernel(target, 1);
  kernel.define("AXES", count)
      .operand("from", 0, bits_name(request[0]))
      .operand("indices", 1, type_name(request[1]));
  kernel.result("to", 0, bits_name(request[0])).faults().eight("sizes", sizes);
  kernel.number("picks", picks).number("choices", product_of(sizes)).declare(R"cl(
#define FIND_POSITION(pick) \
  int position = 0; \
  UNROLL for (int axis = 0; axis < AXES; ++axis) { \
    LANES_OF(int, 8) all; \
    all.whole = sizes; \
    const int size = all.lanes[axis]; \
    const long index = indices[(pick) * AXES + axis]; \
    const bool is_bad = index < -size || index >= size; \
    if (is_bad) REPORT(index); \
    position = position * size + (is_bad ? 0 : index < 0 ? index + size : index); \
  }
)cl");
  const Launch launch = slice == 1 ? kernel.over(outer, picks, R"cl(
  EACH_ROW EACH_COLUMN {
    FIND_POSITION(column)
    to[row * picks + column] = from[row * choices + position];
  })cl")
                                   : kernel.over(outer * picks, slice, R"cl(
  EACH_ROW {
    FIND_POSITION(row % picks)
    const int start = (row / picks * choices + position) * share.s1;
    EACH_COLUMN to[row * share.s1 + column] = from[start + column];
  })cl");
  return launching("gather", {launch}, {.reads_bytes = true, .describe_fault = bad_index_among(sizes)});
}

inline MaybeRoutine routine_for(const op::Gather& op, const Request& request, const Target& target) {
  return picking(request, normalize_axis(op.axis, request[0].extents.size()), 1, target);
}

inline MaybeRoutine routine_for(const op::GatherND& op, const Request& request, const Target& target) {
  if (op.batch_dims != 0) return {};
  return picking(request, 0, static_cast<std::size_t>(request[1].extents.back()), target);
}

inline Launch resizing_pass(const Resizing& resizing, std::size_t which, const Target& target) {
  const AxisResizing& pass = resizing.passes[which];
  std::vector<cl_int2> taps;
  taps.reserve(pass.taps.size());
  for (const auto& [index, share] : pass.taps)
    taps.push_back({{narrowed(index), std::bit_cast<cl_int>(share)}});
  const bool is_first = which == 0, is_last = which + 1 == resizing.passes.size();
  KernelText kernel(target, pass.inner < target.lanes() ? 1 : target.lanes());
  (is_first ? kernel.operand("from", 0) : kernel.scratch("from"))
      .number("from_start", is_first ? 0 : resizing.offset_after(which - 1));
  (is_last ? kernel.result("to") : kernel.scratch("to"))
      .number("to_start", is_last ? 0 : resizing.offset_after(which));
  kernel.memory("global const int2* taps", target.upload<cl_int2>(taps));
  kernel.number("count", std::ssize(taps)).number("size", pass.from);
  return kernel.over(pass.outer * std::ssize(taps), pass.inner, R"cl(
  EACH_ROW {
    const int2 tap = taps[row % count];
    const float of_next = as_float(tap.s1);
    global const float* first = from + from_start + (row / count * size + tap.s0) * share.s1;
    EACH_COLUMN {
      Floats x = load_some(first + column, end - column);
      if (of_next != 0) x = x * (1 - of_next) + load_some(first + share.s1 + column, end - column) * of_next;
      store_some(x, to + to_start + row * share.s1 + column, end - column);
    }
  })cl");
}

template <Resizes Op>
MaybeRoutine routine_for(const Op& op, const Request& request, const Target& target) {
  const std::optional<Resizing> resizing = resizing_of(op, request);
  if (!resizing || resizing->room > driver::largest_size / 2) return {};
  if (resizing->passes.empty()) return prepare_view();
  std::vector<Launch> launches;
  launches.reserve(resizing->passes.size());
  for (std::size_t i = 0; i < resizing->passes.size(); ++i)
    launches.push_back(resizing_pass(*resizing, i, target));
  return launching("resize", std::move(launches), {.scratch_bytes = resizing->scratch_bytes()});
}

}  // namespace graft::detail::fast::on_opencl
