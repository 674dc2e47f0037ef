#pragma once

#include <graft/runtime/detail/forms/resizing.hpp>
#include <graft/runtime/detail/routines/copies.hpp>

namespace graft::detail::fast {

inline void resize_slices(const AxisResizing& pass, Range share, const float* from, float* to,
                          VectorKernel<BlendJob> blend) {
  const Index count = std::ssize(pass.taps), inner = pass.inner;
  for_each_band(share, count, count, [&](Index plane, Range slices) {
    for (Index i = slices.begin; i < slices.end; ++i) {
      const auto [index, share_of_next] = pass.taps[static_cast<std::size_t>(i)];
      const float* first = from + (plane * pass.from + index) * inner;
      float* result = to + (plane * count + i) * inner;
      if (inner == 1) {
        *result = share_of_next == 0 ? *first : *first * (1 - share_of_next) + first[1] * share_of_next;
      } else if (share_of_next == 0) {
        copy_run(reinterpret_cast<std::byte*>(result), reinterpret_cast<const std::byte*>(first),
                 inner * float_size);
      } else {
        blend({inner, first, first + inner, result, share_of_next});
      }
    }
  });
}

template <Resizes Op>
MaybeRoutine prepare(const Op& op, const Request& request) {
  const std::optional<Resizing> found = resizing_of(op, request);
  if (!found) return {};
  if (found->passes.empty()) return prepare_view();
  const auto run = [resizing = *found, &machine = request.machine](const Frame& frame) {
    const float* from = frame.operand(0);
    for (std::size_t i = 0; i < resizing.passes.size(); ++i) {
      const AxisResizing& pass = resizing.passes[i];
      float* to =
          i + 1 == resizing.passes.size() ? frame.result() : frame.scratch_floats(resizing.offset_after(i));
      const Index slices = pass.outer * std::ssize(pass.taps);
      frame.split(slices, machine.tasks_for(times(slices, pass.inner) / 2, slices),
                  [&](Range share, Index) { resize_slices(pass, share, from, to, machine.kernels.blend); });
      from = to;
    }
  };
  return Routine{request.machine.kernel_name("resize"), run, found->scratch_bytes()};
}

}  // namespace graft::detail::fast
