#pragma once

// Which instruction set's code serves a format of small weights.

#include <graft/core/config.hpp>
#include <graft/gemm/detail/weights/driver.hpp>
#include <graft/gemm/detail/weights/float_kernel.hpp>
#include <graft/gemm/detail/weights/integer_kernel.hpp>
#include <optional>

namespace graft::gemm::detail {

struct WeightRequest {
  mlgo::DataType type;
  bool quantizes_a;
  /// That of the f32 engine, and the lanes of its kernels.
  InstructionSet instruction_set;
  Index lanes;
  std::optional<InstructionSet> forced;
};

template <class Set, mlgo::DataType Type, class Floats = typename Set::Floats,
          class Method = FloatsTimesWeights<Floats, Type>>
inline constexpr WeightRoutines float_routines{Type,
                                               place_of<Set>(),
                                               {Method::most_rows, Method::columns},
                                               Index{2} * Method::most_rows,
                                               &multiply_by_weights<Method, Floats>,
                                               &Floats::template run<ExpandKernel<Floats, Type>, ExpandJob>};

template <class Set, mlgo::DataType Type, class Method = BytesTimesWeights<typename Set::Dots, Type>>
inline constexpr WeightRoutines integer_routines{Type,
                                                 place_of<Set>(),
                                                 {Method::most_rows, Method::columns},
                                                 0,
                                                 &multiply_by_weights<Method, typename Set::Floats>,
                                                 nullptr};

/// Null if the set cannot serve the request.
template <class Set>
const WeightRoutines* routines_of(const WeightRequest& request) {
  using enum mlgo::DataType;
  constexpr InstructionSet place = place_of<Set>();
  if constexpr (compiles_here<Set> && !std::is_void_v<typename Set::Dots>) {
    if (request.quantizes_a && place <= request.forced.value_or(place) && is_supported(place))
      return request.type == f32_q4 ? &integer_routines<Set, f32_q4> : &integer_routines<Set, f32_q8>;
  }
  if constexpr (VectorOperations<KernelOf<Set, float>>) {
    // An expanded vector must lie within one of the engine's.
    if (request.quantizes_a || place > request.instruction_set || Set::Floats::lanes > request.lanes)
      return nullptr;
    if (request.type == f32_f16) return &float_routines<Set, f32_f16>;
    if (request.type == f32_bf16) return &float_routines<Set, f32_bf16>;
    return request.type == f32_q8 ? &float_routines<Set, f32_q8> : &float_routines<Set, f32_q4>;
  }
  return nullptr;
}

/// Those of the best set that can. A template, so that only a program with small weights compiles them.
template <class>
const WeightRoutines& weight_routines(const WeightRequest& request) {
  const WeightRoutines* best = nullptr;
  for_each_type<InstructionSets>([&]<class Set> {
    if (const WeightRoutines* routines = routines_of<Set>(request)) best = routines;
  });
  return *best;
}

#if defined(GRAFT_EXTERN_GEMM_WEIGHTS)
extern template const WeightRoutines& weight_routines<float>(const WeightRequest&);
#endif

}  // namespace graft::gemm::detail
