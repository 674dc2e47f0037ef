#pragma once

#include <graft/gemm/epilogue.hpp>
#include <graft/gemm/opencl/matrix.hpp>
#include <type_traits>

namespace graft::gemm::opencl {

/// A `gemm::Epilogue` with its biases on the device.
template <class T>
using Epilogue = BasicEpilogue<T, Span>;

/// A `gemm::Requantization` with its arrays on the device.
using Requantization = BasicRequantization<Span>;

/// The last argument of a product of T.
template <class T>
using EpilogueOf = std::conditional_t<Quantized<T>, Requantization, Epilogue<T>>;

}  // namespace graft::gemm::opencl
