#include "computed.hpp"

using namespace graft;
using namespace graft::test;

namespace {

Tensor packed_bits(const Extents& extents, unsigned bits) {
  return Tensor::generate_bytes(ElementType::u1, extents,
                                [&](std::span<std::byte> out) { out[0] = static_cast<std::byte>(bits); });
}

}  // namespace

// The expected values are those of OpenVINO's CPU plugin.
TEST_CASE("FakeQuantize rounds ties to even, and follows an inverted range") {
  const Tensor x = floats({0.5, 1.5, 2.5, 3.5, 9, -1});
  const Tensor zero = Tensor::scalar(0.0F);
  const Tensor eight = Tensor::scalar(8.0F);
  CHECK(computed(op::ov::FakeQuantize{9}, {x, zero, eight, zero, eight}) == "f32[6]{0,2,2,4,8,0}");
  CHECK(computed(op::ov::FakeQuantize{9}, {x, eight, zero, zero, eight}) == "f32[6]{8,6,6,4,8,0}");
  CHECK(computed(op::ov::FakeQuantize{2}, {floats({8, 9}), eight, eight, zero, floats({3, 4})}) ==
        "f32[2]{0,4}");
  CHECK(computed(op::ov::FakeQuantize{1}, {x, zero, eight, zero, eight}) == "levels cannot be 1");
  CHECK(computed(op::ov::FakeQuantize{}, {zero, x, eight, zero, eight}) ==
        "a limit of shape [6] does not broadcast to []");
}

TEST_CASE("BinaryConvolution takes its first weight from the lowest bit, and counts padding") {
  const Tensor x = floats({2, 0, -3}).reshaped({1, 1, 1, 3});
  const Tensor weights = packed_bits({1, 1, 1, 3}, 0b011);
  const auto padded_with = [&](float value) {
    return computed(op::ov::BinaryConvolution{.pad_value = value, .pads = {0, 1, 0, 1}}, {x, weights});
  };
  CHECK(padded_with(0) == "f32[1,1,1,3]{2,1,-2}");
  CHECK(padded_with(1) == "f32[1,1,1,3]{3,1,-3}");
  CHECK(padded_with(-1) == "f32[1,1,1,3]{1,1,-1}");
  CHECK(padded_with(0.5) == "pad_value cannot be 0.5");
  CHECK(computed(op::ov::BinaryConvolution{}, {x, x}) == "the weights must be u1, but are f32[1,1,1,3]");
}

TEST_CASE("RoundAwayFromZero") {
  CHECK(computed(op::ov::RoundAwayFromZero{}, {floats({0.5, 2.5, -2.5, 1.25})}) == "f32[4]{1,3,-3,1}");
}
