#pragma once

#include <graft/runtime/detail/vector/images.hpp>
#include <graft/runtime/detail/vector/levels.hpp>
#include <graft/runtime/detail/vector/quantized.hpp>
#include <graft/runtime/detail/vector/rows.hpp>
#include <graft/runtime/detail/vector/stages.hpp>
#include <utility>

namespace graft::detail::fast {

template <class Isa>
inline constexpr std::array<VectorKernel<WindowJob>, 3> window_kernels{
    &Isa::template run<WindowKernel<Isa, WindowKind::convolution>, WindowJob>,
    &Isa::template run<WindowKernel<Isa, WindowKind::maximum>, WindowJob>,
    &Isa::template run<WindowKernel<Isa, WindowKind::average>, WindowJob>};

template <class Isa, class Finish>
inline constexpr VectorKernels kernels_of{
    Isa::lanes,
    []<std::size_t... Position>(std::index_sequence<Position...>) {
      return std::array<VectorKernel<StageJob>, operation_count>{
          &Isa::template run<StageKernel<Isa, static_cast<Operation>(Position)>, StageJob>...};
    }(std::make_index_sequence<operation_count>()),
    &Isa::template run<SoftmaxKernel<Isa>, SoftmaxJob>,
    &Isa::template run<NormalizeKernel<Isa>, NormalizeJob>,
    &Isa::template run<SumKernel<Isa>, SumJob>,
    &Isa::template run<RotateKernel<Isa>, RotateJob>,
    &Isa::template run<BlendKernel<Isa>, BlendJob>,
    &Isa::template run<CellKernel<Isa, true>, CellJob>,
    &Isa::template run<CellKernel<Isa, false>, CellJob>,
    window_kernels<Isa>,
    window_kernels<OneLane>,
    &Isa::template run<GroupWindowKernel<Isa>, WindowJob>,
    &Isa::template run<WinogradInputKernel<Isa>, WinogradInputJob>,
    &Isa::template run<WinogradOutputKernel<Isa>, WinogradOutputJob>,
    &Isa::template run<WinogradWeightsKernel<Isa>, WinogradWeightsJob>,
    &Finish::template run<QuantizedWindowKernel<Finish>, QuantizedWindowJob>,
    &Finish::template run<LevelKernel<Finish>, QuantizeJob>,
    &Finish::template run<LevelKernel<Finish>, DequantizeJob>,
    &Finish::template run<LevelKernel<Finish>, RescaleJob>,
    &Finish::template run<LevelKernel<Finish>, RangeJob>};

/// For the instruction set of an f32 engine.
template <class = void>
const VectorKernels& vector_kernels([[maybe_unused]] InstructionSet set) {
#if defined(__x86_64__)
  if (set == InstructionSet::avx512)
    return kernels_of<VectorTraits<InstructionSet::avx512>, gemm::detail::Avx2Finish>;
  if (set == InstructionSet::avx2)
    return kernels_of<VectorTraits<InstructionSet::avx2>, gemm::detail::Avx2Finish>;
#elif defined(__aarch64__)
  if (set == InstructionSet::neon)
    return kernels_of<VectorTraits<InstructionSet::neon>, gemm::detail::NeonFinish>;
#endif
  return kernels_of<VectorTraits<InstructionSet::portable>, gemm::detail::PortableFinish>;
}

}  // namespace graft::detail::fast
