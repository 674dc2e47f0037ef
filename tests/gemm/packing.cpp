#include <doctest/doctest.h>

#include <cstring>
#include <gemm/sweep.hpp>
#include <support/allocations.hpp>
#include <support/errors.hpp>

using namespace graft;
using gemm::Index;
using gemm::Matrix;

namespace {

std::vector<float> random_values(Index count) {
  test::Dice dice(count);
  std::vector<float> values(count);
  for (float& value : values) value = dice.value();
  return values;
}

std::vector<float> plain_product(const Matrix<float>& a, const Matrix<float>& b) {
  std::vector<float> c(a.rows * b.columns);
  test::reference_multiply(a, b, {c.data(), a.rows, b.columns});
  return c;
}

}  // namespace

TEST_CASE("weights packed from misaligned bytes serve any later size") {
  constexpr Index size = 45;
  std::vector<float> weights = random_values(size * size);
  std::vector<float> input = random_values(size * 200);
  std::vector<std::byte> file(1 + weights.size() * sizeof(float));
  std::memcpy(&file[1], weights.data(), file.size() - 1);

  const gemm::Engine<float> engine;
  const auto unaligned = gemm::unaligned_matrix<float>(&file[1], size, size);
  const gemm::PackedA<float> packed_a = engine.pack_a(unaligned);
  const gemm::PackedB<float> packed_b = engine.pack_b(unaligned.transposed());
  file.assign(file.size(), std::byte{0xff});

  const Matrix square{weights.data(), size, size};
  for (const Index count : {1, 2, 3, 5, 17, 200}) {
    std::vector<float> c(count * size);
    const Matrix rows{input.data(), count, size};
    const gemm::Choice choice = engine.multiply(rows, packed_b, {c.data(), count, size});
    CHECK(c == plain_product(rows, square.transposed()));
    CHECK(choice.family != gemm::Family::native);
    CHECK(choice == engine.choose(Matrix<float>{nullptr, count, size}, packed_b));

    const Matrix columns{input.data(), size, count};
    engine.multiply(packed_a, columns, {c.data(), size, count});
    CHECK(c == plain_product(square, columns));
  }
}

TEST_CASE("one item of a packed batch is an operand") {
  std::vector<float> groups = random_values(Index{3} * 7 * 5);
  std::vector<float> b = random_values(Index{5} * 9);
  std::vector<float> c(Index{7} * 9);
  const gemm::Engine<float> engine;
  const auto packed = engine.pack_a(Matrix{groups.data(), 7, 5}.batched(3));
  engine.multiply(packed.item(2), Matrix{b.data(), 5, 9}, {c.data(), 7, 9});
  CHECK(c == plain_product({&groups[70], 7, 5}, {b.data(), 5, 9}));
  CHECK(test::error_of([&] { packed.item(3); }) == "a batch of 3 has no item 3");
}

TEST_CASE("a repeated product needs no new buffer") {
  std::vector<float> values = random_values(Index{300} * 300);
  std::vector<float> c(values.size());
  const Matrix square{values.data(), 300, 300};
  const gemm::Engine<float> engine;
  const std::size_t at_start = test::allocations;
  const auto packed = engine.pack_b(square);
  const auto run = [&] {
    engine.multiply(square, square, {c.data(), 300, 300});
    engine.multiply(square, packed, {c.data(), 300, 300});
  };
  run();
  const std::size_t when_warm = test::allocations;
  run();
  CHECK(when_warm > at_start);
  CHECK(test::allocations == when_warm);
}
