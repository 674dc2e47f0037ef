#pragma once

#include <graft/runtime/detail/machine.hpp>
#include <graft/runtime/detail/vector/lanes.hpp>

namespace graft::detail::fast {

/// `Kernel<Isa>::compute`, compiled for the machine's instruction set.
template <template <class> class Kernel, class Job>
VectorKernel<Job> kernel_for(const Machine& machine) {
  VectorKernel<Job> found = nullptr;
  for_each_type<gemm::InstructionSets>([&]<class Set> {
    if constexpr (gemm::detail::serves_type<Set, float>) {
      using Isa = typename Set::Floats;
      if (gemm::detail::place_of<Set>() <= machine.engine.instruction_set())
        found = &Isa::template run<Kernel<Isa>, Job>;
    }
  });
  return found;
}

}  // namespace graft::detail::fast
