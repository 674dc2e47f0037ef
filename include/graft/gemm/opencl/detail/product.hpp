#pragma once

#include <algorithm>
#include <graft/gemm/opencl/detail/packing.hpp>
#include <graft/gemm/opencl/detail/recipe.hpp>
#include <tuple>

namespace graft::gemm::opencl::detail {

/// A product whose operands have been checked.
struct Product {
  Arithmetic arithmetic;
  Config config;
  Sizes sizes;
  View a, b, c;
  /// Null unless B is packed ahead.
  const Input* packed_b = nullptr;
};

inline Packing packing_of_b(const View& b, Index element_size, const Config& config) {
  return {b.transposed(), element_size, blocking_of_b(config), config.export_cl_image};
}

inline Input input_a(Queue& queue, const Product& product) {
  const Config& config = product.config;
  if (config.family != Family::reshaped) return input_in_place(product.a, config.m0, config.k0);
  return pack(queue, {product.a, product.arithmetic.a.size, blocking_of_a(config), false, 0});
}

inline Input input_b(Queue& queue, const Product& product) {
  const Config& config = product.config;
  if (product.packed_b) return *product.packed_b;
  if (config.family == Family::native) return input_in_place(product.b.transposed(), config.n0, config.k0);
  Packing packing = packing_of_b(product.b, product.arithmetic.b.size, config);
  packing.scratch = 1;
  return pack(queue, packing);
}

/// How many panels of A meet one panel of B in a row. On a CPU they stay in its second-level cache. A GPU's
/// neighbouring work-items should instead read neighbouring panels of B.
inline Index band_of(const Capabilities& device, const Product& product, Index a_panels, Index b_panels) {
  if (!device.is_cpu) return 1;
  constexpr Index cached_bytes = Index{192} * 1024;
  const Index panel_bytes =
      std::max<Index>(product.sizes.k, 64) * product.config.m0 * product.arithmetic.a.size;
  const Index most =
      std::clamp<Index>(cached_bytes / panel_bytes, 4, std::max<Index>(largest_size / b_panels, 4));
  return divide_up(a_panels, divide_up(a_panels, most));
}

/// `epilogue` holds the kernel's last arguments.
template <class... Arguments>
void enqueue(Queue& queue, const Product& product, const std::tuple<Arguments...>& epilogue) {
  if (is_empty(product.c)) return;
  const auto [m, n, k, batch] = product.sizes;
  const Index a_panels = divide_up(m, product.config.m0);
  const Index b_panels = divide_up(n, product.config.n0);
  const Index band = band_of(queue.capabilities(), product, a_panels, b_panels);
  const Grid grid{b_panels * band, divide_up(a_panels, band), batch};
  const Walk c_walk = walk_in_place({.lines_along_depth = true}, product.c);
  const auto counts = std::tuple<cl_int, cl_int, cl_int, cl_int>(m, n, k, band);

  const auto lock = queue.lock();
  const Input a = input_a(queue, product);
  const Input b = input_b(queue, product);
  const Recipe recipe = multiply_recipe(queue.capabilities(), product.arithmetic, product.config, a, b);
  std::apply([&](const auto&... arguments) { queue.launch(recipe, grid, arguments...); },
             std::tuple_cat(counts, std::tie(a.memory, a.walk, b.memory, b.walk, product.c.buffer, c_walk),
                            epilogue));
}

}  // namespace graft::gemm::opencl::detail
