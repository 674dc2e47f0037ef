#pragma once

// Lets a faster routine do the evaluators' large matrix products.

#include <cstdint>
#include <utility>

namespace graft {

/// C += A * B for row-major f32 matrices, where A is [rows, depth] and B is [depth, columns].
struct FloatProduct {
  const float* a;
  /// How far apart A's rows are. B and C are dense.
  std::int64_t a_stride;
  const float* b;
  float* c;
  std::int64_t rows;
  std::int64_t depth;
  std::int64_t columns;
};

/// Computes one.
using ProductRoutine = void (*)(const FloatProduct& product);

namespace detail::eval {
inline thread_local ProductRoutine product_routine = nullptr;
}

/// While it lives, evaluators on this thread give their large f32 products to `routine`, unless that is null.
/// Their own loops are slower, but round alike on every processor, as constant folding needs.
class ProductScope {
 public:
  explicit ProductScope(ProductRoutine routine)
      : outer_(std::exchange(detail::eval::product_routine, routine)) {}
  ProductScope(const ProductScope&) = delete;
  ProductScope& operator=(const ProductScope&) = delete;
  ~ProductScope() { detail::eval::product_routine = outer_; }

 private:
  ProductRoutine outer_;
};

}  // namespace graft
