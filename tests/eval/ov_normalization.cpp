// Expected values are what OpenVINO gives, except in cases about bad input.

#include "computed.hpp"

using namespace graft;
using namespace graft::test;

namespace {

Tensor two_rows() { return Tensor::of<float>({2, 3}, {1, -2, 0, 3, 4, 0.01F}); }

}  // namespace

TEST_CASE("MVN adds eps where its mode says") {
  const op::ov::MVN outside{.eps = 0.5F, .eps_mode = op::ov::MVNEpsMode::outside_sqrt};
  CHECK(is_near(result(outside, {two_rows(), ints({0})}),
                {-0.6666667F, -0.85714287F, -0.00990099F, 0.6666667F, 0.85714287F, 0.00990099F}));
  CHECK(is_near(result(op::ov::MVN{.eps = 3}, {floats({1, 3}), ints({-1})}), {-0.5F, 0.5F}));
  CHECK(is_near(result(op::ov::MVN{.normalize_variance = false}, {two_rows(), ints({0})}),
                {-1, -3, -0.005F, 1, 3, 0.005F}));
  CHECK(computed(op::ov::MVN{}, {two_rows(), ints({2})}) == "axis 2 is out of range for rank 2");
}

TEST_CASE("the older MVN never reduces the batch") {
  const Tensor x = Tensor::of<float>({2, 2, 1}, {1, 3, 7, 5});
  CHECK(is_near(result(op::ov::MVN2{.across_channels = true, .eps = 3}, {x}), {-0.5F, 0.5F, 0.5F, -0.5F}));
  CHECK(computed(op::ov::MVN2{.eps = 3}, {x}) == "f32[2,2,1]{0,0,0,0}");
}

TEST_CASE("NormalizeL2 has eps under the root") {
  CHECK(is_near(result(op::ov::NormalizeL2{.eps = 0.5F}, {two_rows(), ints({-1})}),
                {0.42640144F, -0.8528029F, 0, 0.59408736F, 0.7921165F, 0.0019802912F}));
  CHECK(is_near(result(op::ov::NormalizeL2{4, op::ov::NormalizeEpsMode::max}, {floats({1, -1}), ints({0})}),
                {0.5F, -0.5F}));
  CHECK(computed(op::ov::NormalizeL2{}, {two_rows(), ints({})}) == "f32[2,3]{1,1,0,1,1,1}");
}

TEST_CASE("Swish takes a scalar slope") {
  CHECK(
      is_near(result(op::ov::Swish{}, {floats({1, -1}), Tensor::scalar(2.0F)}), {0.8807971F, -0.11920292F}));
  CHECK(computed(op::ov::Swish{}, {floats({1}), floats({2})}) == "beta must have rank 0, but is f32[1]");
}
