#include <gemm/opencl/sweep.hpp>
#include <gemm/reference.hpp>

using namespace graft;
using namespace graft::test;

namespace {

template <class T>
std::string check_product(const opencl::Engine<T>& engine, const Variant& variant, const gemm::Sizes& sizes) {
  Operands<T> operands(variant, sizes);
  const std::vector<T> column_bias = random_values<T>(random_count(sizes.n, sizes.batch));
  const std::vector<T> row_bias = random_values<T>(random_count(sizes.m, sizes.batch));
  gemm::Epilogue<T> host{roll(2) == 0 ? 1 : -0.5F, static_cast<float>(roll(3)), column_bias, row_bias};
  if (roll(3) == 0) host.minimum = -10;
  if (roll(3) == 0) host.maximum = 15;
  if (host.beta == 0) operands.c.spoil();
  reference_multiply(operands.a.on_host(), operands.b.on_host(), operands.c.on_host(), host);

  opencl::Epilogue<T> epilogue = opencl::upload(device(), host);
  epilogue.column_bias = upload_with_offset(host.column_bias);
  return operands.multiply(engine, epilogue);
}

template <class T>
void check_variants(const std::vector<Variant>& variants, bool sum_in_f16 = false) {
  const bool uses_images = variants.front().config.export_cl_image;
  for (const Variant& variant : with_random_variants(variants, uses_images)) {
    const opencl::Engine<T> engine(device(), {.config = variant.config, .sum_in_f16 = sum_in_f16});
    for (const gemm::Sizes& sizes : awkward_sizes(variant.config))
      CHECK(check_product(engine, variant, sizes) == "");
  }
}

}  // namespace

TEST_SUITE_BEGIN("kernels");

TEST_CASE("f32 kernels match a plain loop exactly") {
  check_variants<float>({{native(4, 4, 4)},
                         {native(5, 3, 2), Layout::column_major, Layout::column_major},
                         {native(2, 8, 3), Layout::scattered, Layout::backwards},
                         {only_rhs(3, 32, 2, 1, 0, 0, 0)},
                         {only_rhs(4, 2, 16, 0, 1, 1, 0), Layout::column_major},
                         {reshaped(4, 4, 4, 2, 2, 1, 1, 0, 0)},
                         {reshaped(8, 3, 4, 3, 2, 1, 0, 1, 0)},
                         {work_group(3, 8, 4, 2, 3)},
                         {work_group(2, 3, 32, 3, 2), Layout::column_major, Layout::column_major}});
}

TEST_CASE("f16 kernels match a plain loop exactly") {
  for (const bool sum_in_f16 : {false, true})
    check_variants<Half>(
        {{native(3, 8, 3)}, {only_rhs(2, 4, 8, 2, 1, 1, 0)}, {reshaped(4, 8, 2, 2, 2, 1, 0, 0, 0)}},
        sum_in_f16);
}

TEST_CASE("so do kernels that read B through an image") {
  check_variants<float>({{only_rhs(2, 4, 8, 3, 0, 1, 1)},
                         {only_rhs(7, 8, 3, 2, 1, 0, 1), Layout::backwards},
                         {reshaped(3, 4, 4, 2, 3, 0, 1, 1, 1)}});
  for (const bool sum_in_f16 : {false, true})
    check_variants<Half>({{only_rhs(3, 8, 2, 2, 1, 0, 1)}}, sum_in_f16);
}

TEST_CASE("the built-in choices serve single rows, columns and steps, and several bands of rows") {
  const opencl::Engine<float> engine(device());
  for (const gemm::Sizes sizes : {gemm::Sizes{1, 1, 1}, {1, 70, 9}, {9, 1, 5}, {7, 17, 1}, {263, 3, 300}})
    CHECK(check_product(engine, {native(1, 1, 1)}, sizes) == "");
}

TEST_CASE("a NaN survives the clamp, and an infinity stays in its own row") {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  std::vector<float> a(25, 1), b(25, 1), c(25);
  a[4] = poison<float>();
  a[9] = infinity;
  const opencl::Engine<float> engine(device(), {.config = reshaped(4, 4, 4, 2, 2, 1, 1, 0, 0)});
  const auto result = opencl::allocate<float>(device(), 5, 5);
  engine.multiply(opencl::upload(device(), gemm::Matrix{a.data(), 5, 5}),
                  opencl::upload(device(), gemm::Matrix{b.data(), 5, 5}), result,
                  opencl::upload(device(), gemm::Epilogue<float>{.minimum = 0, .maximum = 6}));
  opencl::download(device(), result, gemm::Matrix{c.data(), 5, 5});
  for (int i = 0; i < 25; ++i) CHECK((i < 5 ? std::isnan(c[i]) : c[i] == (i < 10 ? 6 : 5)));
}

TEST_CASE("a long f16 sum does not stall, and by default a large one does not overflow") {
  const auto square = [](const std::vector<Half>& values, const opencl::Options& options, float alpha) {
    const auto row = opencl::upload(device(), gemm::Matrix{values.data(), 1, std::ssize(values)});
    const auto result = opencl::allocate<Half>(device(), 1, 1);
    opencl::Engine<Half>(device(), options).multiply(row, row.transposed(), result, {alpha});
    Half sum;
    opencl::download(device(), result, gemm::Matrix{&sum, 1, 1});
    return static_cast<float>(sum);
  };
  CHECK(square(std::vector(3002, Half(1)), {.sum_in_f16 = true}, 1) == 3002);
  CHECK(square(std::vector(2, Half(512)), {}, 0x1p-10F) == 512);
  CHECK(square(std::vector(2, Half(512)), {.sum_in_f32 = true, .sum_in_f16 = true}, 0x1p-10F) == 512);
}

TEST_SUITE_END();
