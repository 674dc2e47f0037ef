#include "inferred.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("elementwise operators broadcast, and keep what is unknown so") {
  CHECK(inferred(op::Add{}, {reals({n, 1, 4}), reals({s, 1})}) == "f32[n,s,4]");
  CHECK(inferred(op::Add{}, {Type(), reals({4})}) == "f32[...]");
  CHECK(inferred(op::Max{}, {reals({3}), reals({n, 1}), reals({})}) == "f32[n,3]");
  CHECK(inferred(op::Pow{}, {reals({3}), longs({2, 1})}) == "f32[2,3]");
  CHECK(inferred(op::Less{}, {reals({n, 1}), reals({4})}) == "bool[n,4]");
  CHECK(inferred(op::Where{}, {bools({n, 1}), reals({}), reals({4})}) == "f32[n,4]");
  CHECK(inferred(op::Clip{}, {reals({n}), omitted, reals({})}) == "f32[n]");
  CHECK(inferred(op::CastLike{}, {reals({n}), longs({5, 5})}) == "i64[n]");
  CHECK(inferred(op::Dropout{}, {reals({n})}) == "(f32[n], bool[n])");
}

TEST_CASE("elementwise operators refuse what provably does not fit") {
  CHECK(inferred(op::Mul{}, {reals({2}), reals({3})}) == has("do not broadcast"));
  CHECK(inferred(op::Equal{}, {reals({2}), longs({2})}) == has("f32 and i64 do not mix"));
  CHECK(inferred(op::And{}, {reals({2}), reals({2})}) == has("must be boolean"));
  CHECK(inferred(op::Where{}, {longs({2}), reals({2}), reals({2})}) == has("must be boolean"));
  CHECK(inferred(op::Clip{}, {reals({2}), reals({2})}) == has("must have 1 element"));
  CHECK(inferred(op::PRelu{}, {reals({1}), reals({3})}) == has("does not broadcast"));
  CHECK(inferred(op::PRelu{}, {reals({n}), reals({3})}) == "f32[n]");
}

TEST_CASE("sizes are followed through arithmetic") {
  CHECK(inferred(op::Mul{}, {sizes({n, 3}), ints({2})}) == "i64[2]{2*n,6}");
  CHECK(inferred(op::Neg{}, {sizes({n, -3})}) == "i64[2]{-1*n,3}");
  CHECK(inferred(op::Abs{}, {sizes({n, -3, n - 1})}) == "i64[3]{n,3,?}");
  CHECK(inferred(op::Min{}, {sizes({n, 3}), sizes({n + 1, 2})}) == "i64[2]{n,2}");
  CHECK(inferred(op::Mod{}, {sizes({n * 4, -7, 7, n}), ints({2, 3, -3, 0})}) == "i64[4]{0,2,-2,?}");
  CHECK(inferred(op::Mod{.fmod = true}, {ints({-7, 7}), ints({3, -3})}) == "i64[2]{-1,1}");
  CHECK(inferred(op::Relu{}, {sizes({-1})}) == "i64[1]");
  CHECK(inferred(op::Add{}, {ints({INT64_MAX}), ints({1})}) == "i64[1]");
}

TEST_CASE("sizes are followed through comparisons and choices") {
  CHECK(inferred(op::Equal{}, {sizes({n, -1, n}), ints({-1, -1, 2})}) == "bool[3]{0,1,?}");
  CHECK(inferred(op::Greater{}, {sizes({n + 1, n, 2}), ints({0, 0, 2})}) == "bool[3]{1,?,0}");
  CHECK(inferred(op::Or{}, {bools({2}), Tensor::list<bool>({true, false})}) == "bool[2]{1,?}");
  CHECK(inferred(op::Not{}, {Tensor::list<bool>({true, false})}) == "bool[2]{0,1}");
  CHECK(inferred(op::Where{}, {bools({3}).with_values({1, 0, unknown}), one_size(1), sizes({n, s, n})}) ==
        "i64[3]{1,s,?}");
}

TEST_CASE("a cast follows only the values that it keeps") {
  CHECK(inferred(op::Cast{ElementType::i32}, {sizes({n, std::int64_t{1} << 40})}) == "i32[2]{n,?}");
  CHECK(inferred(op::Cast{ElementType::u8}, {sizes({n})}) == "u8[1]");
  CHECK(inferred(op::Cast{ElementType::f32}, {sizes({n})}) == "f32[1]");
  CHECK(inferred(op::Cast{ElementType::boolean}, {sizes({n, n + 2, 0})}) == "bool[3]{?,1,0}");
  CHECK(inferred(op::Cast{ElementType::i64}, {Tensor::list<float>({-1.5F, 1e30F})}) == "i64[2]{-1,?}");
  CHECK(inferred(op::Identity{}, {sizes({n})}) == "i64[1]{n}");
}

TEST_CASE("reductions") {
  CHECK(inferred(op::ReduceMean{}, {reals({n, 3, 4}), ints({-1})}) == "f32[n,3,1]");
  CHECK(inferred(op::ReduceSum{.keepdims = false}, {Type()}) == "?[]");
  CHECK(inferred(op::ReduceMax{.noop_with_empty_axes = true}, {reals({n, 3}), ints({})}) == "f32[n,3]");
  CHECK(inferred(op::ReduceMin{.keepdims = false}, {reals({n, 3}), longs({1})}) == "f32[?]");
  CHECK(inferred(op::ReduceL2{}, {reals({n}), ints({1})}) == has("out of range"));
  CHECK(inferred(op::ReduceProd{}, {sizes({n, 3})}) == "i64[1]{3*n}");
  CHECK(inferred(op::ArgMax{.axis = 1, .keepdims = false}, {reals({n, 3})}) == "i64[n]");
}

TEST_CASE("normalisations check their parameters") {
  CHECK(inferred(op::FlatSoftmax{}, {reals({3})}) == has("axis 1 is out of range"));
  CHECK(inferred(op::LayerNormalization{}, {reals({n, 4}), reals({4})}) == "f32[n,4]");
  CHECK(inferred(op::LayerNormalization{}, {reals({n, 4}), reals({4}), reals({5})}) ==
        has("the bias of shape [5]"));
  CHECK(inferred(op::InstanceNormalization{}, {reals({n, 4, s}), reals({4}), reals({3})}) ==
        has("must have 4 elements"));
}

TEST_CASE("matrix products") {
  CHECK(inferred(op::MatMul{}, {reals({n, 1, s, 4}), reals({3, 4, 5})}) == "f32[n,3,s,5]");
  CHECK(inferred(op::MatMul{}, {reals({4}), reals({n, 4, 5})}) == "f32[n,5]");
  CHECK(inferred(op::MatMul{}, {reals({4}), reals({4})}) == "f32[]");
  CHECK(inferred(op::MatMul{}, {reals({2, 4}), reals({3, 5})}) == has("cannot be multiplied"));
  CHECK(inferred(op::Gemm{.trans_b = true}, {reals({n, 4}), reals({5, 4}), reals({5})}) == "f32[n,5]");
  CHECK(inferred(op::Gemm{}, {Type(), reals({4, 5})}) == "f32[?,5]");
  CHECK(inferred(op::Gemm{}, {reals({2, 4}), reals({4, 5}), reals({2})}) == has("does not broadcast"));
}

TEST_CASE("convolutions") {
  const Type kernel = reals({8, 3, 3, 3});
  CHECK(inferred(op::Conv{.pads = {1, 1, 1, 1}}, {reals({n, 3, s, 9}), kernel}) == "f32[n,8,s,9]");
  CHECK(inferred(op::Conv{.strides = {2, 2}}, {reals({n, 3, s, 9}), kernel}) == "f32[n,8,div(s+1,2)-1,4]");
  CHECK(inferred(op::Conv{.dilations = {2, 1}, .group = 2}, {reals({1, 6, 9, 9}), kernel}) == "f32[1,8,5,7]");
  CHECK(inferred(op::Conv{.auto_pad = op::AutoPad::same_lower, .strides = {2, 2}},
                 {reals({1, 3, s * 2, 9}), kernel}) == "f32[1,8,s,5]");
  CHECK(inferred(op::Conv{}, {Type(), kernel}) == "f32[?,8,?,?]");
  CHECK(inferred(op::ConvTranspose{.group = 2, .output_padding = {1, 0}, .strides = {2, 2}},
                 {reals({n, 8, s, 4}), kernel}) == "f32[n,6,2*s+2,9]");
  CHECK(inferred(op::ConvTranspose{.output_shape = {5, 6}}, {reals({n, 8, s, 4}), kernel}) == "f32[n,3,5,6]");
}

TEST_CASE("windows refuse odd attributes") {
  const Type image = reals({1, 3, 9, 9});
  const Type kernel = reals({8, 3, 3, 3});
  CHECK(inferred(op::Conv{.strides = {0, 1}}, {image, kernel}) == "strides cannot hold 0");
  CHECK(inferred(op::Conv{.dilations = {INT64_MAX, 1}}, {image, kernel}) == has("dilations cannot hold"));
  CHECK(inferred(op::Conv{.pads = {1, 1}}, {image, kernel}) == "pads [1,1] must have 4 entries");
  CHECK(inferred(op::Conv{.group = 0}, {image, kernel}) == "group cannot be 0");
  CHECK(inferred(op::Conv{.group = 2}, {image, kernel}) == has("differ: 3 and 6"));
  CHECK(inferred(op::Conv{.kernel_shape = {2, 2}}, {image, kernel}) == has("differ: 3 and 2"));
  CHECK(inferred(op::Conv{}, {image, kernel, reals({3})}) == has("the bias must have 8"));
  CHECK(inferred(op::Conv{}, {reals({1, 3, 1, 1}), kernel}) == has("does not fit"));
  CHECK(inferred(op::MaxPool{}, {image}) == "kernel_shape is missing");
  CHECK(inferred(op::AveragePool{.kernel_shape = {2}}, {image}) == has("must have rank 3"));
}

TEST_CASE("pools") {
  CHECK(inferred(op::MaxPool{.kernel_shape = {3}, .strides = {2}}, {reals({n, 2, 8})}) == "f32[n,2,3]");
  CHECK(inferred(op::MaxPool{.ceil_mode = true, .kernel_shape = {3}, .strides = {2}}, {reals({n, 2, 8})}) ==
        "f32[n,2,4]");
  CHECK(inferred(op::AveragePool{.ceil_mode = true, .kernel_shape = {1}, .strides = {2}},
                 {reals({n, 2, 2})}) == "f32[n,2,1]");
  CHECK(inferred(op::GlobalMaxPool{}, {reals({n, 2, s, s})}) == "f32[n,2,1,1]");
}
