#include <gemm/opencl/sweep.hpp>
#include <gemm/reference.hpp>
#include <support/errors.hpp>

using namespace graft;
using namespace graft::test;
using gemm::Multiplier;
using std::int32_t, std::int8_t, std::uint8_t;

namespace {

/// Most bring a sum of a few products into a byte's range. Powers of two make ties, and some are extreme.
Multiplier random_multiplier() {
  const double mantissa = roll(3) == 0 ? 1 : 1 + static_cast<double>(roll(1000)) / 1000;
  return Multiplier(std::ldexp(mantissa, static_cast<int>(roll(8) == 0 ? roll(64) - 36 : -7 - roll(5))));
}

template <class A, class B, class C>
std::string check_bytes(const opencl::Options& options, const Variant& variant, const gemm::Sizes& sizes) {
  Operands<A, B, C> operands(variant, sizes);
  std::vector<int32_t> column_bias(random_count(sizes.n, sizes.batch)),
      row_bias(random_count(sizes.m, sizes.batch));
  for (auto* bias : {&column_bias, &row_bias})
    std::generate(bias->begin(), bias->end(), [] { return roll(20000) - 10000; });
  const bool by_rows = roll(3) == 0;
  std::vector<Multiplier> multipliers(random_count(by_rows ? sizes.m : sizes.n, sizes.batch));
  std::generate(multipliers.begin(), multipliers.end(), random_multiplier);

  gemm::Requantization host{
      random_value<A>(), random_value<B>(), random_value<C>(), random_multiplier(), {}, {},
      column_bias,       row_bias};
  (by_rows ? host.row_multipliers : host.column_multipliers) = multipliers;
  if (roll(4) == 0) host.minimum = 10;
  if (roll(4) == 0) host.maximum = 100;
  reference_multiply(operands.a.on_host(), operands.b.on_host(), operands.c.on_host(), host);

  opencl::Requantization epilogue = opencl::upload(device(), host);
  epilogue.column_bias = upload_with_offset(host.column_bias);
  epilogue.column_multipliers = upload_with_offset(host.column_multipliers);
  return operands.multiply(opencl::Engine<std::conditional_t<sizeof(C) == 1, C, A>>(device(), options),
                           epilogue);
}

template <class A, class B, class C>
void check_byte_variants(const std::vector<Variant>& variants) {
  for (const Variant& variant : variants) {
    for (const gemm::Sizes& sizes : awkward_sizes(variant.config))
      CHECK(check_bytes<A, B, C>({.config = variant.config}, variant, sizes) == "");
  }
}

}  // namespace

TEST_SUITE_BEGIN("kernels");

TEST_CASE("qasymm8 kernels match the reference bit for bit") {
  check_byte_variants<uint8_t, uint8_t, uint8_t>(
      with_random_variants({{native(2, 3, 4)}, {only_rhs(4, 4, 16, 2, 1, 1, 0)}}, false));
  check_byte_variants<int8_t, int8_t, int8_t>(
      with_random_variants({{reshaped(4, 16, 2, 2, 2, 1, 0, 0, 0)}, {work_group(2, 4, 8, 2, 2)}}, false));
  check_byte_variants<uint8_t, int8_t, uint8_t>({{only_rhs(3, 8, 4, 1, 0, 0, 0), Layout::column_major}});
  check_byte_variants<int8_t, uint8_t, int32_t>({{reshaped(2, 4, 4, 2, 2, 0, 1, 1, 0)}});
}

TEST_CASE("requantising rounds twice, and saturates, at every shift") {
  std::vector<int32_t> sums{5, -5, 6, -6, -5, 1};
  std::vector<Multiplier> multipliers{Multiplier(0.5), Multiplier(0.5)};
  multipliers.resize(6, Multiplier(0.25));
  for (int exponent = -33; exponent < 29; ++exponent) {
    const auto tie = static_cast<int32_t>(std::ldexp(1.5, std::min(-exponent, 30)));
    for (const int32_t sum : {INT32_MIN, INT32_MAX, -1, 1, tie, -tie, tie - 1, 1 - tie, tie - 2, -1 - tie}) {
      sums.insert(sums.end(), 2, sum);
      multipliers.insert(multipliers.end(),
                         {Multiplier(std::ldexp(1, exponent)), Multiplier(std::ldexp(1.9999, exponent))});
    }
  }
  const Index n = std::ssize(sums);
  const gemm::Requantization epilogue{.column_multipliers = multipliers, .column_bias = sums};
  Sample<int8_t> a(1, 0), b(0, n), c(1, n);
  reference_multiply(a.on_host(), b.on_host(), c.on_host(), epilogue);
  CHECK(std::vector<int>(&c.on_host()(0, 0), &c.on_host()(0, 6)) == std::vector{3, -2, 2, -2, -1, 1});

  opencl::Engine<int8_t>(device(), {.config = native(1, 16, 1)})
      .multiply(a.on_device(), b.on_device(), c.on_device(), opencl::upload(device(), epilogue));
  CHECK(c.difference() == "");
}

TEST_CASE("the largest sum that 32 bits hold is exact") {
  constexpr Index k = 33025;
  const std::vector<uint8_t> bytes(k, 255);
  const auto row = opencl::upload(device(), gemm::Matrix{bytes.data(), 1, k});
  const auto result = opencl::allocate<int32_t>(device(), 1, 1);
  opencl::Engine<uint8_t>(device()).multiply_to_sums(row, row.transposed(), result);
  int32_t sum = 0;
  opencl::download(device(), result, gemm::Matrix{&sum, 1, 1});
  CHECK(sum == k * 255 * 255);
}

TEST_SUITE_END();

TEST_CASE("bad quantisation is refused") {
  const opencl::Engine<uint8_t> engine(device());
  const Sample<uint8_t> a(2, 2), c(2, 2);
  const Sample<int8_t> b(2, 2);
  const auto refusal = [&](const gemm::Requantization& epilogue) {
    return error_of([&] {
      engine.multiply(a.on_device(), b.on_device(), c.on_device(), opencl::upload(device(), epilogue));
    });
  };
  const std::vector<Multiplier> two(2), three(3);
  CHECK(refusal({.a_zero_point = -1}) == "A's zero point must be from 0 to 255, not -1");
  CHECK(refusal({.b_zero_point = 128}) == "B's zero point must be from -128 to 127, not 128");
  CHECK(refusal({.c_zero_point = 256}) == has("C's zero point"));
  CHECK(refusal({.row_multipliers = three}) == "the row multiplier array has 3 values but C has 2 rows");
  CHECK(refusal({.column_multipliers = two, .row_multipliers = two}) == has("both columns and rows"));
  CHECK(engine.why_unusable(only_rhs(4, 4, 4, 1, 0, 0, 1), {8, 8, 8}) == "an image holds only f32 or f16");
}
