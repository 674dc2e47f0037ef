#pragma once

#include <graft/runtime/detail/vector/images.hpp>
#include <graft/runtime/detail/vector/levels.hpp>
#include <graft/runtime/detail/vector/quantized.hpp>
#include <graft/runtime/detail/vector/rows.hpp>
#include <graft/runtime/detail/vector/sliding.hpp>
#include <graft/runtime/detail/vector/stages.hpp>
#include <graft/runtime/detail/vector/transcendentals.hpp>
#include <utility>

namespace graft::detail::fast {

template <class Isa>
inline constexpr std::array<VectorKernel<WindowJob>, 3> window_kernels{
    &Isa::template run<WindowKernel<Isa, WindowKind::convolution>, WindowJob>,
    &Isa::template run<WindowKernel<Isa, WindowKind::maximum>, WindowJob>,
    &Isa::template run<WindowKernel<Isa, WindowKind::average>, WindowJob>};

template <class Isa>
inline constexpr VectorKernels kernels_of{
    Isa::lanes,
    []<std::size_t... Position>(std::index_sequence<Position...>) {
      return std::array<VectorKernel<StageJob>, operation_count>{
          &Isa::template run<StageKernel<Isa, static_cast<Operation>(Position)>, StageJob>...};
    }(std::make_index_sequence<operation_count>()),
    &Isa::template run<SoftmaxKernel<Isa>, SoftmaxJob>,
    &Isa::template run<NormalizeKernel<Isa>, NormalizeJob>,
    &Isa::template run<SumKernel<Isa>, SumJob>,
    &Isa::template run<DotsKernel<Isa>, DotsJob>,
    &Isa::template run<RotateKernel<Isa>, RotateJob>,
    &Isa::template run<BlendKernel<Isa>, BlendJob>,
    &Isa::template run<RoundKernel<Isa>, RoundJob>,
    &Isa::template run<CellKernel<Isa, true>, CellJob>,
    &Isa::template run<CellKernel<Isa, false>, CellJob>,
    window_kernels<Isa>,
    window_kernels<OneLane>,
    &Isa::template run<GroupWindowKernel<Isa>, WindowJob>,
    &Isa::template run<SlideKernel<Isa>, SlideJob>,
    &Isa::template run<WinogradInputKernel<Isa>, WinogradInputJob>,
    &Isa::template run<WinogradOutputKernel<Isa>, WinogradOutputJob>,
    &Isa::template run<WinogradWeightsKernel<Isa>, WinogradWeightsJob>};

template <class Finish>
inline constexpr ByteKernels byte_kernels_of{
    &Finish::template run<QuantizedWindowKernel<Finish>, QuantizedWindowJob>,
    &Finish::template run<LevelKernel<Finish>, QuantizeJob>,
    &Finish::template run<LevelKernel<Finish>, DequantizeJob>,
    &Finish::template run<LevelKernel<Finish>, RescaleJob>,
    &Finish::template run<LevelKernel<Finish>, RequantizeJob>,
    &Finish::template run<LevelKernel<Finish>, RangeJob>};

/// For the instruction set of an f32 engine.
template <class = void>
const VectorKernels& vector_kernels(InstructionSet set) {
  const VectorKernels* found = nullptr;
  for_each_type<gemm::InstructionSets>([&]<class Set> {
    if constexpr (gemm::detail::serves_type<Set, float>) {
      if (gemm::detail::place_of<Set>() <= set) found = &kernels_of<typename Set::Floats>;
    }
  });
  return *found;
}

/// For that of an 8-bit engine.
template <class = void>
const ByteKernels& byte_kernels(InstructionSet set) {
  const ByteKernels* found = nullptr;
  for_each_type<gemm::InstructionSets>([&]<class Set> {
    if constexpr (gemm::detail::serves_type<Set, gemm::detail::Byte>) {
      if (gemm::detail::place_of<Set>() <= set) found = &byte_kernels_of<typename Set::Integers>;
    }
  });
  return *found;
}

}  // namespace graft::detail::fast
