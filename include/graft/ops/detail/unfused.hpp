#pragma once

namespace graft::detail::ops {

/// A product, rounded before anything is added to it. Where the processor has FMA, compilers skip that
/// rounding, which would move a zero off its level or a coordinate to another neighbour.
template <class T>
T unfused(T product) {
  const volatile T rounded = product;
  return rounded;
}

}  // namespace graft::detail::ops
