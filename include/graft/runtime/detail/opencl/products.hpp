#pragma once

// Convolutions, dense layers and MatMul, on the tiles of the GEMM. A convolution reads each tap's pixels
// where they lie, so no patch is ever copied.

#include <graft/gemm/opencl/detail/product.hpp>
#include <graft/runtime/detail/forms/products.hpp>
#include <graft/runtime/detail/opencl/windows.hpp>

namespace graft::detail::fast::on_opencl {

using gemm::opencl::Config;

inline constexpr driver::Element f32_element = driver::element_of<float>;
inline constexpr driver::Element bf16_element{"ushort", 2, mlgo::DataType::f32};
inline constexpr driver::Element i16_element{"short", 2, mlgo::DataType::qasymm8};

/// A kernel with `add_tile`, which takes an address for each row of A. A row of levels also has a zero point.
inline KernelText on_tiles(const Target& target, const Config& config, const driver::Input& b,
                           const driver::Element& of_a = f32_element,
                           const driver::Element& of_b = f32_element) {
  const driver::Input a{.blocking = {config.m0, config.k0, true}};
  KernelText kernel(target, driver::lanes_of(target.facts(), config));
  kernel.define_all(
      driver::multiply_recipe(target.facts(), {of_a, of_b, f32_element}, config, a, b).definitions);
  if (of_b.data_type == mlgo::DataType::f16) kernel.define("LOAD_OF_B", "LOAD_HALF");
  if (of_b.name == std::string_view(bf16_element.name)) kernel.define("LOAD_OF_B", "LOAD_BF16");
  kernel.declare(driver::walk_source)
      .declare(R"cl(
typedef int Epilogue;
#if QUANTIZED
#define PRODUCT(a, b, row, zero_points) AS(uint, W, ((a) - zero_points[row]) * (b))
#else
#define PRODUCT(a, b, row, zero_points) (a) * (b)
#endif
#define LOAD_BF16(width, from) AS(float, width, CONVERT(uint, width, LOAD(width, from)) << 16)
#define A_MEMORY global const A_TYPE* const*
#define A_ROW(i) a[i]
#define EACH_OF_TILE UNROLL for (int i = 0; i < M0; ++i)
#define START_TILE \
  FIND_TILE; \
  const Walk a_walk = {0, 0, 0, 0, 0, K0, 0, 1}; \
  global const A_TYPE* rows[M0]; \
  Sums sums[M0][PARTS], tile[M0][PARTS]; \
  EACH_PART sums[i][part].whole = 0
// The loops index a copy, so that the sums themselves can stay in registers.
#define EACH_SUM \
  JOIN_PARTS; \
  EACH_PART tile[i][part].whole = sums[i][part].whole; \
  for (int i = 0; i < min(M0, m - first_row); ++i) for (int part = 0; part < PARTS; ++part)
)cl")
      .declare(driver::tiles_source());
  return kernel;
}

inline Routine over_tiles(KernelText& kernel, const Target& target, const gemm::opencl::Choice& choice,
                          const gemm::Sizes& sizes, std::string_view body, Index size_of_a = float_size) {
  const driver::Tiling tiling(target.facts(), choice, sizes, size_of_a);
  kernel.number("m", sizes.m).number("n", sizes.n);
  Routine routine{.scratch_bytes = tiling.partial_bytes, .fallback = explain_fallback(choice)};
  if (choice.config.family != mlgo::Family::work_group)
    return launching(to_string(choice), {kernel.number("band", tiling.band).on(tiling.grid, body)},
                     std::move(routine));
  kernel.number("parts", choice.parts).scratch("partials", "SUM");
  std::vector launches{KernelText(kernel).number("gathers", 0).on(tiling.grid, body, tiling.team)};
  if (choice.parts > 1)
    launches.push_back(
        kernel.number("gathers", 1).on({tiling.grid[0], tiling.grid[1], sizes.batch}, body, tiling.team));
  return launching(to_string(choice), std::move(launches), std::move(routine));
}

/// A packed matrix for each tap of each group, in the smallest type that holds each weight exactly.
class ProductWeights {
 public:
  ProductWeights(const runtime::Weights& weights, const Target& target) {
    const WeightLayout& layout = weights.layer.layout;
    const driver::Selector& selector = weights.steps.empty() ? target.selector : target.byte_selector;
    choice_ = selector.select({weights.expected_rows, layout.filters, layout.depth(), layout.groups},
                              {layout.groups * layout.taps, true, true, true});
    const auto fits = [&]<class T>(T /*type*/, const auto& all) {
      return !choice_.config.export_cl_image &&
             std::ranges::all_of(all, [](auto x) { return decltype(x)(T(x)) == x; });
    };
    if (!weights.steps.empty()) {
      fits(std::int8_t(), weights.steps)
          ? pack<std::int8_t>(weights.steps, layout, driver::element_of<std::int8_t>, target)
          : pack<std::int16_t>(weights.steps, layout, i16_element, target);
    } else if (fits(Half(), weights.reals)) {
      pack<Half>(weights.reals, layout, driver::element_of<Half>, target);
    } else if (fits(BFloat16(), weights.reals)) {
      pack<BFloat16>(weights.reals, layout, bf16_element, target);
    } else {
      pack<float>(weights.reals, layout, f32_element, target);
    }
  }

  template <class Layer>
  Routine routine(const Layer& op, const Request& request, const Target& target) const {
    const WeightLayout& layout = op.layout;
    const Geometry geometry(op.window, request[0].extents, request.result().extents);
    const gemm::Sizes sizes{geometry.pixels, layout.filters, layout.depth(), layout.groups};
    gemm::opencl::Choice choice = choice_;
    if (geometry.pixels == 1) choice.config.m0 = 1;
    choice.parts = driver::parts_of(target.facts(), choice.config, sizes, layout.taps);
    const driver::Element input = request[0].is_f32() ? f32_element
                                  : request[0].type.element_type() == ElementType::i8
                                      ? driver::element_of<std::int8_t>
                                      : driver::element_of<std::uint8_t>;
    KernelText kernel = on_tiles(target, choice.config, packed_, input, element_);
    add_finish(kernel, op, request);
    const driver::Walk& walk = packed_.walk;
    kernel.define("IS_POINTWISE", geometry.is_pointwise())
        .operand("from", 0, "A_TYPE")
        .memory("B_MEMORY b", packed_.memory);
    if (!request[0].is_f32()) kernel.operand("input_zero", 1, "A_TYPE");
    kernel.eight("b_strides", {walk.item_stride, walk.row_stride, walk.group, walk.slot_stride,
                               walk.block_stride, walk.line_stride});
    kernel.number("k", layout.channels).number("groups", layout.groups);
    if (!geometry.is_pointwise()) add_axes(kernel.memory("global const A_TYPE* zeros", zeros_), geometry);
    Routine routine = over_tiles(kernel, target, choice, sizes, body, input.size);
    if (element_.size < float_size)
      routine.kernel += request[0].is_f32() ? " on weights of 16 bits" : " 8-bit";
    return routine;
  }

 private:
  template <class T>
  void pack(const auto& all, const WeightLayout& layout, const driver::Element& element,
            const Target& target) {
    const auto& [groups, filters, channels, taps, filter_stride, channel_stride, tap_stride] = layout;
    std::vector<T> by_tap;
    by_tap.reserve(all.size());
    for (Index matrix = 0; matrix < groups * taps; ++matrix) {
      for (Index filter = matrix / taps * filters, end = filter + filters; filter < end; ++filter) {
        const auto first = all.begin() + (filter * taps + matrix % taps) * channels;
        std::transform(first, first + channels, std::back_inserter(by_tap), [](auto x) { return T(x); });
      }
    }
    const driver::View source{target.upload<T>(by_tap), channels, filters, 1, channels, groups * taps,
                              filters * channels};
    element_ = element;
    zeros_ = target.upload<float>(std::vector<float>(static_cast<std::size_t>(channels)));
    const auto lock = target.queue().lock();
    packed_ = driver::pack(target.queue(), driver::packing_of_b(source, element.size, choice_.config));
  }

  static constexpr const char* body = R"cl(
  START_TILE;
  const Walk b_walk = {0, b_strides.s0, b_strides.s1, b_strides.s2, b_strides.s3, b_strides.s4, b_strides.s5, 1};
  const int panel = packed_panel_start(b_walk, b_panel), channels = groups * k;
#if B_IN_IMAGE
#define ADD_AT(start) add_tile(sums, k, rows, a_walk, b, (start) % b_strides.s1, (start) / b_strides.s1, b_walk, zero_points)
#else
#define ADD_AT(start) add_tile(sums, k, rows, a_walk, b, start, 0, b_walk, zero_points)
#endif
  int zero_points[M0], input_zero_point = 0;
#if QUANTIZED
  input_zero_point = *input_zero;
#endif
#if IS_POINTWISE
  EACH_OF_TILE rows[i] = from + min(first_row + i, m - 1) * channels + item * k;
  EACH_OF_TILE zero_points[i] = input_zero_point;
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
        const bool is_inside = lines[i] >= 0 && IS_INSIDE(x, across);
        rows[i] = is_inside ? from + (lines[i] + across) * channels + item * k : zeros;
        zero_points[i] = is_inside ? input_zero_point : 0;
      }
      ADD_AT(start);
    }
  }
#endif
  EACH_SUM {
    const int column = first_column + part * W, count = n - column, channel = item * n + column;
    const int at = (first_row + i) * groups * n + channel;
    if (count <= 0) break;
    FINISH(tile[i][part].whole);
  })cl";

  gemm::opencl::Choice choice_;
  driver::Element element_;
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
  Routine routine = over_tiles(kernel, target, choice, sizes, R"cl(
  START_TILE;
  const int8 at = coordinates_of(item / last_axis, sizes);
  const int a_item = place_of(at, a_strides) + item % last_axis * a_strides.s1;
  const int b_item = place_of(at, b_strides) + item % last_axis * b_strides.s1;
  // A ragged tile moves back to end where B does, and stores only its own part.
  const int left = min(first_column, n - N0);
  const Walk b_walk = {0, 0, 0, 0, 0, K0 * n, n, 1};
  EACH_OF_TILE rows[i] = a + (a_item * m + min(first_row + i, m - 1)) * k;
  add_tile(sums, k, rows, a_walk, b, b_item * k * n + left, 0, b_walk, 0);
  EACH_SUM {
    const int column = left + part * W;
    global float* place = to + (item * m + first_row + i) * n + column;
    if (column >= first_column) {
      STORE(W, tile[i][part].whole, place);
    } else {
      for (int lane = first_column - column; lane < W; ++lane) place[lane] = tile[i][part].lanes[lane];
    }
  })cl");
  routine.flops = 2 * times(request.result().size(), form.k);
  return routine;
}

}  // namespace graft::detail::fast::on_opencl
