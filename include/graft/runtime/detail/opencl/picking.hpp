#pragma once

// Gathers and resizing, whose elements come from places that a list gives.

#include <graft/runtime/detail/forms/picking.hpp>
#include <graft/runtime/detail/forms/resizing.hpp>
#include <graft/runtime/detail/opencl/kernel_text.hpp>

namespace graft::detail::fast::on_opencl {

inline auto bad_index_among(Extents sizes) {
  return [sizes = std::move(sizes)](std::int64_t index) {
    return cat("index ", index, " is out of range for ", sizes.size() == 1 ? "an axis of " : "axes of ",
               join(sizes));
  };
}

inline MaybeRoutine picking(const std::optional<Picking>& form, const Request& request,
                            const Target& target) {
  if (!form || form->sizes.size() > 8) return {};
  const auto& [sizes, outer, picks, slice] = *form;
  const bool is_wide = request[1].width() == 8;
  KernelText kernel(target, 1);
  kernel.define("AXES", sizes.size()).declare(is_wide ? "#define AS_GIVEN\n" : "#define AS_GIVEN widened\n");
  kernel.operand("from", 0, bits_name(request[0])).operand("indices", 1, is_wide ? "int2" : "int");
  kernel.result("to", 0, bits_name(request[0])).faults().eight("sizes", sizes);
  kernel.number("picks", picks).number("choices", product_of(sizes)).declare(R"cl(
#define FIND_POSITION(pick) \
  int position = 0; \
  UNROLL for (int axis = 0; axis < AXES; ++axis) { \
    LANES_OF(int, 8) all; \
    all.whole = sizes; \
    const int size = all.lanes[axis]; \
    const int2 given = AS_GIVEN(indices[(pick) * AXES + axis]); \
    const int index = saturated(given); \
    const bool is_bad = index < -size || index >= size; \
    if (is_bad) REPORT(given); \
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
  return picking(Picking::of(op, request), request, target);
}

inline MaybeRoutine routine_for(const op::GatherND& op, const Request& request, const Target& target) {
  return picking(Picking::of(op, request), request, target);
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
  kernel.list("int2", "taps", taps);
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
