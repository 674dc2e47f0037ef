#pragma once

#include <algorithm>
#include <graft/gemm/opencl/detail/packing.hpp>
#include <graft/gemm/opencl/detail/recipe.hpp>
#include <tuple>

namespace graft::gemm::opencl::detail {

/// A product whose operands have been checked.
struct Product {
  Arithmetic arithmetic;
  Choice choice;
  Sizes sizes;
  View a, b, c;
  /// Null unless B is packed ahead.
  const Input* packed_b = nullptr;
};

inline Packing packing_of_b(const View& b, Index element_size, const Config& config) {
  return {b.transposed(), element_size, blocking_of_b(config), config.export_cl_image};
}

inline Input input_a(Queue& queue, const Product& product) {
  const Config& config = product.choice.config;
  if (config.family != Family::reshaped) return input_in_place(product.a, config.m0, config.k0);
  return pack(queue, {product.a, product.arithmetic.a.size, blocking_of_a(config), false, 0});
}

inline Input input_b(Queue& queue, const Product& product) {
  const Config& config = product.choice.config;
  if (product.packed_b) return *product.packed_b;
  if (config.family == Family::native || config.family == Family::work_group)
    return input_in_place(product.b.transposed(), config.n0, config.k0);
  Packing packing = packing_of_b(product.b, product.arithmetic.b.size, config);
  packing.scratch = 1;
  return pack(queue, packing);
}

/// `epilogue` holds the kernel's last arguments.
template <class... Arguments>
void enqueue(Queue& queue, const Product& product, const std::tuple<Arguments...>& epilogue) {
  if (is_empty(product.c)) return;
  const auto [m, n, k, batch] = product.sizes;
  const Choice& choice = product.choice;
  const Tiling tiling(queue.capabilities(), choice, product.sizes, product.arithmetic.a.size);
  const Walk c_walk = walk_in_place({.lines_along_depth = true}, product.c);
  const auto counts = std::tuple<cl_int, cl_int, cl_int, cl_int, cl_int>(m, n, k, tiling.band, choice.parts);
  Arithmetic arithmetic = product.arithmetic;
  if (choice.config.family == Family::work_group) arithmetic.sums_in_half = false;

  const auto lock = queue.lock();
  const Input a = input_a(queue, product);
  const Input b = input_b(queue, product);
  const cl::Buffer partials = choice.parts > 1 ? queue.scratch(2, tiling.partial_bytes) : cl::Buffer();
  const Recipe recipe = multiply_recipe(queue.capabilities(), arithmetic, choice.config, a, b);
  const auto launch = [&](const Grid& grid, cl_int gathers) {
    std::apply(
        [&](const auto&... arguments) { queue.launch(recipe, grid, tiling.team, gathers, arguments...); },
        std::tuple_cat(counts,
                       std::forward_as_tuple(partials, a.memory, a.walk.indices(), b.memory, b.walk.indices(),
                                             product.c.buffer, c_walk.indices()),
                       epilogue));
  };
  launch(tiling.grid, 0);
  if (choice.parts > 1) launch({tiling.grid[0], tiling.grid[1], batch}, 1);
}

}  // namespace graft::gemm::opencl::detail
