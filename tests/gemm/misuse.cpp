#include <doctest/doctest.h>

#include <array>
#include <graft/gemm.hpp>
#include <support/errors.hpp>

using namespace graft;
using gemm::Matrix;

TEST_CASE("operands that do not fit are refused in one line") {
  std::array<float, 64> memory{};
  float* data = memory.data();
  const Matrix a{data, 2, 3}, b{data, 3, 4}, c{data + 32, 2, 4};
  const auto refusal = [](const Matrix<float>& x, const Matrix<float>& y, const Matrix<float>& z,
                          const gemm::Epilogue<float>& epilogue = {}) {
    return test::error_of([&] { gemm::multiply(x, y, z, epilogue); });
  };
  CHECK(refusal(a, b, c) == "no error");
  CHECK(refusal(a, a, c) == "cannot multiply A, which is 2x3, by B, which is 2x3");
  CHECK(refusal(a, b, c.transposed()) == "C is 4x2 but A times B is 2x4");
  CHECK(refusal(a.batched(2), b.batched(3), c) == "A is a batch of 2 but B is a batch of 3");
  CHECK(refusal(a.batched(2), b, c) == "C is a batch of 1 but A times B is a batch of 2");
  CHECK(refusal({data, -2, 3}, b, c) == "A has a negative size: 1 of -2x3");
  CHECK(refusal(a, {nullptr, 3, 4}, c) == "B has elements but its data is null");
  CHECK(refusal(a, b, {data, 2, 4, 0}) == "C has a stride of zero, so its elements overlap");
  CHECK(refusal(a, b, c, {.column_bias = {data, 2}}) == "the column bias has 2 values but C has 4 columns");
  CHECK(refusal(a, b, c, {.row_bias = {data, 4}}) == "the row bias has 4 values but C has 2 rows");
  CHECK(test::error_of([] { gemm::Engine<float>({.threads = {0}}); }) ==
        "the thread count must be at least 1, not 0");
}

TEST_CASE("an operand packed for another instruction set is refused") {
  const gemm::Engine<float> best;
  if (best.instruction_set() == gemm::InstructionSet::portable) {
    MESSAGE("skipped: this processor has one instruction set");
    return;
  }
  float value = 1;
  const Matrix one{&value, 1, 1};
  const auto packed = gemm::Engine<float>({gemm::InstructionSet::portable}).pack_b(one);
  CHECK(test::error_of([&] { best.choose(one, packed); }) ==
        test::has("B was packed for portable but this engine uses"));
}
