#pragma once

// Convolutions, dense layers and MatMul, on the tiles of the GEMM. A convolution reads each tap's pixels
// where they lie, so no patch is ever copied.

#include <graft/gemm/opencl/detail/product.hpp>
#include <graft/runtime/detail/forms/products.hpp>
#include <graft/runtime/detail/opencl/windows.hpp>

namespace graft::detail::fast::on_opencl {

using gemm::opencl::Config;

inline constexpr driver::Arithmetic in_f32{driver::element_of<float>, driver::element_of<float>,
                                           driver::element_of<float>};

/// A kernel with `add_run`, which takes an address for each row of A.
inline KernelText on_tiles(const Target& target, const Config& config, const driver::Input& b) {
  const driver::Input a{.blocking = {config.m0, config.k0, true}};
  KernelText kernel(target, driver::widest_vector(config.n0));
  kernel.define_all(driver::multiply_recipe(target.facts(), in_f32, config, a, b).definitions);
  kernel.declare(driver::walk_source)
      .declare(R"cl(
typedef int Epilogue;
#define PRODUCT(a, b, epilogue) (a) * (b)
#define A_MEMORY global const float* const*
#define A_ROW(i) a[i]
#define EACH_OF_TILE UNROLL for (int i = 0; i < M0; ++i)
#define START_TILE \
  const int first_row = (get_global_id(1) * band + get_global_id(0) % band) * M0; \
  const int b_panel = get_global_id(0) / band, first_column = b_panel * N0, item = get_global_id(2); \
  if (first_row >= m || first_column >= n) return; \
  const Walk a_walk = {0, 0, 0, 0, 0, K0, 0, 1}; \
  global const float* rows[M0]; \
  Sums sums[M0][PARTS], tile[M0][PARTS]; \
  EACH_PART sums[i][part].whole = 0
// The loops index a copy, so that the sums themselves can stay in registers.
#define EACH_SUM \
  EACH_PART tile[i][part].whole = sums[i][part].whole; \
  for (int i = 0; i < min(M0, m - first_row); ++i) for (int part = 0; part < PARTS; ++part)
)cl")
      .declare(driver::tile_source);
  return kernel;
}

inline Launch over_tiles(KernelText& kernel, const Target& target, const Config& config,
                         const gemm::Sizes& sizes, std::string_view body) {
  const Index a_panels = divide_up(sizes.m, config.m0), b_panels = divide_up(sizes.n, config.n0);
  const Index band = driver::band_of(target.facts(), {in_f32, config, sizes, {}, {}, {}}, a_panels, b_panels);
  kernel.number("m", sizes.m).number("n", sizes.n).number("band", band);
  return kernel.on({b_panels * band, divide_up(a_panels, band), sizes.batch}, body);
}

/// A packed matrix for each tap of each group.
class ProductWeights {
 public:
  ProductWeights(const runtime::Weights& weights, const Target& target) {
    const auto& [groups, filters, channels, taps, filter_stride, channel_stride, tap_stride] =
        weights.layer.layout;
    choice_ = target.selector.select({weights.expected_rows, filters, taps * channels, groups},
                                     {groups * taps, true, true, true});
    std::vector<float> by_tap;
    for (Index matrix = 0; taps > 1 && matrix < groups * taps; ++matrix) {
      for (Index filter = matrix / taps * filters, end = filter + filters; filter < end; ++filter) {
        const auto first = weights.reals.begin() + (filter * taps + matrix % taps) * channels;
        by_tap.insert(by_tap.end(), first, first + channels);
      }
    }
    const driver::View source{target.upload<float>(taps > 1 ? by_tap : weights.reals),
                              channels,
                              filters,
                              1,
                              channels,
                              groups * taps,
                              filters * channels};
    zeros_ = target.upload<float>(std::vector<float>(static_cast<std::size_t>(channels)));
    const auto lock = target.queue().lock();
    packed_ = driver::pack(target.queue(), driver::packing_of_b(source, float_size, choice_.config));
  }

  Routine routine(const Linear& op, const Request& request, const Target& target) const {
    const WeightLayout& layout = op.layout;
    const Geometry geometry(op.window, request[0].extents, request.result().extents);
    Config config = choice_.config;
    if (geometry.pixels == 1) config.m0 = 1;
    KernelText kernel = on_tiles(target, config, packed_);
    add_finish(kernel, op, request);
    const driver::Walk& walk = packed_.walk;
    kernel.define("IS_POINTWISE", geometry.is_pointwise())
        .operand("from", 0)
        .memory("B_MEMORY b", packed_.memory);
    kernel.eight("b_strides", {walk.item_stride, walk.row_stride, walk.group, walk.slot_stride,
                               walk.block_stride, walk.line_stride});
    kernel.number("k", layout.channels).number("groups", layout.groups);
    if (!geometry.is_pointwise()) add_axes(kernel.memory("global const float* zeros", zeros_), geometry);
    const Launch launch = over_tiles(kernel, target, config,
                                     {geometry.pixels, layout.filters, layout.depth(), layout.groups}, body);
    return launching(to_string(gemm::opencl::Choice(config)), {launch},
                     {.fallback = explain_fallback(choice_)});
  }

 private:
  static constexpr const char* body = R"cl(
  START_TILE;
  const Walk b_walk = {0, b_strides.s0, b_strides.s1, b_strides.s2, b_strides.s3, b_strides.s4, b_strides.s5, 1};
  const int panel = packed_panel_start(b_walk, b_panel), channels = groups * k;
#if B_IN_IMAGE
#define ADD_AT(start) add_run(sums, k, rows, a_walk, b, (start) % b_strides.s1, (start) / b_strides.s1, b_walk, 0)
#else
#define ADD_AT(start) add_run(sums, k, rows, a_walk, b, start, 0, b_walk, 0)
#endif
#if IS_POINTWISE
  EACH_OF_TILE rows[i] = from + min(first_row + i, m - 1) * channels + item * k;
  ADD_AT(panel + item * b_strides.s0);
#else
  int image[M0], front[M0], top[M0], left[M0];
  EACH_OF_TILE {
    const int pixel = min(first_row + i, m - 1), line = pixel / PLACES(x), plane = line / PLACES(y);
    image[i] = plane / PLACES(z) * SIZE(z);
    front[i] = FIRST(z, plane % PLACES(z));
    top[i] = FIRST(y, line % PLACES(y));
    left[i] = FIRST(x, pixel % PLACES(x));
  }
  int start = panel + item * TAPS(z) * TAPS(y) * TAPS(x) * b_strides.s0;
  for (int line = 0; line < TAPS(z) * TAPS(y); ++line) {
    int lines[M0];
    EACH_OF_TILE {
      const int deep = front[i] + line / TAPS(y) * GAP(z), down = top[i] + line % TAPS(y) * GAP(y);
      lines[i] = IS_INSIDE(z, deep) && IS_INSIDE(y, down) ? ((image[i] + deep) * SIZE(y) + down) * SIZE(x) : -1;
    }
    for (int tap = 0; tap < TAPS(x); ++tap, start += b_strides.s0) {
      EACH_OF_TILE {
        const int across = left[i] + tap * GAP(x);
        rows[i] = lines[i] >= 0 && IS_INSIDE(x, across) ? from + (lines[i] + across) * channels + item * k : zeros;
      }
      ADD_AT(start);
    }
  }
#endif
  EACH_SUM {
    const int column = first_column + part * W, count = n - column, channel = item * n + column;
    const int at = (first_row + i) * groups * n + channel;
    if (count <= 0) break;
    Floats x = tile[i][part].whole;
    FINISH;
  })cl";

  gemm::opencl::Choice choice_;
  driver::Input packed_;
  cl::Buffer zeros_;
};

inline MaybeRoutine routine_for(const op::MatMul& /*op*/, const Request& request, const Target& target) {
  if (!request.result().is_f32()) return {};
  const MatrixProducts form(request);
  const Walk& items = form.items;
  if (!KernelText::can_follow(items)) return {};
  const gemm::Sizes sizes{form.m, form.n, form.k, items.all_rows() * items.columns()};
  const gemm::opencl::Choice choice = target.selector.select(sizes, {sizes.batch, false, true, true});
  const Config& config = choice.config;
  KernelText kernel = on_tiles(target, config, {.blocking = {config.n0, config.k0, false}});
  kernel.operand("a", 0)
      .operand("b", 1)
      .result("to")
      .number("k", form.k)
      .number("last_axis", items.columns());
  kernel.sizes(items).strides("a_strides", items, 0).strides("b_strides", items, 1);
  const Launch launch = over_tiles(kernel, target, config, sizes, R"cl(
  START_TILE;
  const int8 at = coordinates_of(item / last_axis, sizes);
  const int a_item = place_of(at, a_strides) + item % last_axis * a_strides.s1;
  const int b_item = place_of(at, b_strides) + item % last_axis * b_strides.s1;
  // A ragged tile moves back to end where B does, and stores only its own part.
  const int left = min(first_column, n - N0);
  const Walk b_walk = {0, 0, 0, 0, 0, K0 * n, n, 1};
  EACH_OF_TILE rows[i] = a + (a_item * m + min(first_row + i, m - 1)) * k;
  add_run(sums, k, rows, a_walk, b, b_item * k * n + left, 0, b_walk, 0);
  EACH_SUM {
    const int column = left + part * W;
    global float* place = to + (item * m + first_row + i) * n + column;
    if (column >= first_column) {
      STORE(W, tile[i][part].whole, place);
    } else {
      for (int lane = first_column - column; lane < W; ++lane) place[lane] = tile[i][part].lanes[lane];
    }
  })cl");
  return launching(
      to_string(choice), {launch},
      {.flops = 2 * times(request.result().size(), form.k), .fallback = explain_fallback(choice)});
}

}  // namespace graft::detail::fast::on_opencl
