#pragma once

// Kernels, and the sizes and layouts to try each on.

#include <cstdlib>
#include <gemm/opencl/samples.hpp>

namespace graft::test {

/// It takes one program, unless it is clamped.
struct Variant {
  opencl::Config config;
  Layout a = Layout::row_major;
  Layout b = Layout::row_major;
};

inline Variant random_variant(bool uses_image) {
  constexpr unsigned widths[] = {1, 2, 3, 4, 8, 16, 32, 64};
  const auto below = [](unsigned limit) { return static_cast<unsigned>(roll(limit)); };
  const auto flag = [] { return static_cast<int>(roll(2)); };
  opencl::Config config = reshaped(1 + below(8), widths[roll(roll(4) == 0 ? 8 : 6)], widths[roll(6)],
                                   below(4), below(4), flag(), flag(), flag(), 0);
  config.family = static_cast<Family>(roll(uses_image ? 3 : 4));
  if (config.family == Family::work_group)
    config = work_group(config.m0, std::min(config.n0, 16U), config.k0, 1 + below(4), 2 + below(3));
  config.export_cl_image = uses_image;
  const bool is_usable =
      config.family != Family::native && (config.transpose_rhs ? config.k0 : config.n0) % 4 == 0;
  if (uses_image && !is_usable) return random_variant(true);
  return {config, random_layout(), random_layout()};
}

/// Followed by as many random ones as GRAFT_TEST_RANDOM_KERNELS says, for devices that build quickly.
inline std::vector<Variant> with_random_variants(std::vector<Variant> variants, bool uses_image) {
  const char* count = std::getenv("GRAFT_TEST_RANDOM_KERNELS");
  for (int left = count ? std::stoi(count) : 0; left > 0; --left)
    variants.push_back(random_variant(uses_image));
  return variants;
}

/// Whole and ragged tiles, blocks and groups, and empty products. None clamps the tile.
inline std::vector<gemm::Sizes> awkward_sizes(const opencl::Config& config) {
  const Index m0 = config.m0, n0 = config.n0, k0 = config.k0;
  return {{m0, n0, k0},
          {m0 + 1, n0 + 1, 2 * k0 + 1, 2},
          {4 * m0 - 1, 4 * n0 - 1, 3 * k0 - 1},
          {m0 + roll(3 * m0), n0 + roll(3 * n0), 2 + roll(20), 3},
          {m0, n0, 67},
          {m0 + 1, n0 + 2, config.family == Family::work_group ? 391 : 1, 2},
          {2 * m0, 2 * n0, 0},
          {0, n0, k0},
          {m0, 0, k0},
          {m0, n0, k0, 0}};
}

/// The size of an array that is absent, or has a value for each line, or such a set for each product.
inline Index random_count(Index lines, Index batch) {
  return roll(3) == 0 ? 0 : lines * (roll(2) == 0 ? 1 : batch);
}

/// A, B and C. An operand that the kernel reads in place has the variant's layout, and the others any.
template <class A, class B = A, class C = A>
struct Operands {
  Operands(const Variant& variant, const gemm::Sizes& sizes, Index shared = roll(3))
      : a(sizes.m, sizes.k, shared == 0 ? 1 : sizes.batch,
          variant.config.family == Family::reshaped ? random_layout() : variant.a),
        b(sizes.k, sizes.n, shared == 1 ? 1 : sizes.batch,
          variant.config.family == Family::native || variant.config.family == Family::work_group
              ? variant.b
              : random_layout()),
        c(sizes.m, sizes.n, sizes.batch, roll(2) == 0 ? Layout::row_major : random_layout()) {}

  /// With B packed ahead at random, where that suits. Returns how C differs from the host's, or nothing.
  std::string multiply(const auto& engine, const auto& epilogue) {
    const gemm::Sizes sizes{c.on_host().rows, c.on_host().columns, a.on_host().columns, c.on_host().batch};
    const bool packs_ahead = engine.choose(sizes).config.family != Family::native && roll(2) == 0;
    const auto with = [&](const auto& right) {
      if constexpr (std::is_same_v<C, std::int32_t>) {
        return engine.multiply_to_sums(a.on_device(), right, c.on_device(), epilogue);
      } else {
        return engine.multiply(a.on_device(), right, c.on_device(), epilogue);
      }
    };
    const opencl::Choice choice = packs_ahead ? with(engine.pack_b(b.on_device(), 64)) : with(b.on_device());
    const std::string difference = c.difference();
    if (difference.empty()) return {};
    return detail::cat(choice, " at m ", sizes.m, ", n ", sizes.n, ", k ", sizes.k, ", batch ", sizes.batch,
                       ": ", difference);
  }

  Sample<A> a;
  Sample<B> b;
  Sample<C> c;
};

}  // namespace graft::test
