#include <algorithm>
#include <gemm/opencl/sweep.hpp>

using namespace graft;
using namespace graft::test;

namespace {

template <class T>
void multiply_plainly(const gemm::Matrix<T>& a, const gemm::Matrix<T>& b, const gemm::Matrix<T>& c,
                      const opencl::Epilogue<T>& epilogue, const std::vector<T>& column_bias,
                      const std::vector<T>& row_bias) {
  const auto bias = [](const std::vector<T>& values, Index index) {
    return values.empty() ? 0.0F : static_cast<float>(values[index % std::ssize(values)]);
  };
  for (Index item = 0; item < c.batch; ++item) {
    for (Index i = 0; i < c.rows; ++i) {
      for (Index j = 0; j < c.columns; ++j) {
        float sum = 0;
        for (Index p = 0; p < a.columns; ++p) sum += a(i, p, item % a.batch) * b(p, j, item % b.batch);
        sum = epilogue.alpha * sum + (epilogue.beta == 0 ? 0 : epilogue.beta * c(i, j, item));
        sum += bias(column_bias, item * c.columns + j) + bias(row_bias, item * c.rows + i);
        c(i, j, item) = T(std::clamp(sum, epilogue.minimum, epilogue.maximum));
      }
    }
  }
}

template <class T>
std::string check_product(const opencl::Engine<T>& engine, const Variant& variant, const gemm::Sizes& sizes) {
  Operands<T> operands(variant, sizes);
  const auto random_bias = [&](Index lines) {
    return random_values<T>(roll(2) * lines * (roll(2) == 0 ? 1 : sizes.batch));
  };
  const std::vector<T> column_bias = random_bias(sizes.n), row_bias = random_bias(sizes.m);
  opencl::Epilogue<T> epilogue{roll(2) == 0 ? 1 : -0.5F, static_cast<float>(roll(3)),
                               upload_with_offset<T>(column_bias), upload_with_offset<T>(row_bias)};
  if (roll(3) == 0) epilogue.minimum = -10;
  if (roll(3) == 0) epilogue.maximum = 15;
  if (epilogue.beta == 0) operands.c.spoil();
  multiply_plainly(operands.a.on_host(), operands.b.on_host(), operands.c.on_host(), epilogue, column_bias,
                   row_bias);
  return operands.multiply(engine, epilogue);
}

template <class T>
void check_variants(const std::vector<Variant>& variants) {
  const bool uses_images = variants.front().config.export_cl_image;
  for (const Variant& variant : with_random_variants(variants, uses_images)) {
    const opencl::Engine<T> engine(device(), {.config = variant.config});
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
                         {reshaped(8, 3, 4, 3, 2, 1, 0, 1, 0)}});
}

TEST_CASE("f16 kernels match a plain loop exactly") {
  check_variants<Half>(
      {{native(3, 8, 3)}, {only_rhs(2, 4, 8, 2, 1, 1, 0)}, {reshaped(4, 8, 2, 2, 2, 1, 0, 0, 0)}});
}

TEST_CASE("so do kernels that read B through an image") {
  check_variants<float>({{only_rhs(2, 4, 8, 3, 0, 1, 1)},
                         {only_rhs(7, 8, 3, 2, 1, 0, 1), Layout::backwards},
                         {reshaped(3, 4, 4, 2, 3, 0, 1, 1, 1)}});
  check_variants<Half>({{only_rhs(3, 8, 2, 2, 1, 0, 1)}});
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

TEST_CASE("f16 sums in f32 on request") {
  const std::vector<Half> ones(3000, Half(1));  // a sum in f16 stalls at 2048
  const auto row = opencl::upload(device(), gemm::Matrix{ones.data(), 1, 3000});
  const auto result = opencl::allocate<Half>(device(), 1, 1);
  opencl::Engine<Half>(device(), {.sum_in_f32 = true}).multiply(row, row.transposed(), result);
  Half sum;
  opencl::download(device(), result, gemm::Matrix{&sum, 1, 1});
  CHECK(sum == 3000.0F);
}

TEST_SUITE_END();
