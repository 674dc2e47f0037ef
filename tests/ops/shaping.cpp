#include "inferred.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("Shape and Size give sizes as values") {
  CHECK(inferred(op::Shape{}, {reals({n, unknown, 3})}) == "i64[3]{n,?,3}");
  CHECK(inferred(op::Shape{.start = -2, .end = 9}, {reals({n, s, 3})}) == "i64[2]{s,3}");
  CHECK(inferred(op::Shape{.start = 2, .end = 1}, {reals({n, s, 3})}) == "i64[0]");
  CHECK(inferred(op::Shape{}, {Type()}) == "i64[?]");
  CHECK(inferred(op::Size{}, {reals({n, 3})}) == "i64[]{3*n}");
}

TEST_CASE("Reshape copies zeros and works out the rest") {
  CHECK(inferred(op::Reshape{}, {reals({6, 2, 2}), ints({0, -1})}) == "f32[6,4]");
  CHECK(inferred(op::Reshape{}, {reals({unknown, 3, 4}), ints({0, -1})}) == "f32[?,12]");
  CHECK(inferred(op::Reshape{}, {reals({n, s, 12}), sizes({n, s, -1, 4})}) == "f32[n,s,3,4]");
  CHECK(inferred(op::Reshape{}, {reals({n, s, 12}), ints({-1, 12})}) == "f32[n*s,12]");
  CHECK(inferred(op::Reshape{}, {reals({s * 2, 12}), sizes({2, s, 12})}) == "f32[2,s,12]");
  // With n and s both 0, the second entry copies the 12.
  CHECK(inferred(op::Reshape{}, {reals({n * s, 12}), sizes({n, s, 12})}) == "f32[n,?,12]");
  CHECK(inferred(op::Reshape{}, {reals({n, 4, s, 3}), sizes({n * 4, -1, 3})}) == "f32[4*n,s,3]");
  CHECK(inferred(op::Reshape{.allowzero = true}, {reals({3, 0}), ints({0, 5})}) == "f32[0,5]");
  CHECK(inferred(op::Reshape{}, {Type(), longs({2})}) == "?[?,?]");
  CHECK(inferred(op::Reshape{}, {reals({4}), longs({n})}) == "f32[...]");
  CHECK(inferred(op::Reshape{}, {sizes({n, s}), ints({2, 1})}) == "i64[2,1]{n,s}");
}

TEST_CASE("a symbolic Reshape target may turn out to be 0 or -1") {
  CHECK(inferred(op::Reshape{}, {reals({2, 6}), sizes({n, -1})}) == "f32[?,?]");
  CHECK(inferred(op::Reshape{}, {reals({4, n}), sizes({n, -1})}) == "f32[?,?]");
  CHECK(inferred(op::Reshape{.allowzero = true}, {reals({2, 6}), sizes({n, s})}) == "f32[n,s]");
  CHECK(inferred(op::Reshape{.allowzero = true}, {reals({2, 6}), sizes({n - 1, 3})}) == "f32[?,3]");
}

TEST_CASE("Reshape refuses an impossible target") {
  CHECK(inferred(op::Reshape{}, {reals({2, 6}), ints({5})}) == "shape [2,6] cannot be reshaped to [5]");
  CHECK(inferred(op::Reshape{}, {reals({2, 6}), ints({5, -1})}) == has("cannot be reshaped"));
  CHECK(inferred(op::Reshape{}, {reals({2, 6}), ints({-1, -1})}) == has("cannot be reshaped"));
  CHECK(inferred(op::Reshape{}, {reals({12}), ints({12, 0})}) == has("cannot be reshaped"));
  CHECK(inferred(op::Reshape{}, {reals({n}), ints({INT64_MIN})}) == has("cannot be reshaped"));
}

TEST_CASE("Flatten, Squeeze and Unsqueeze") {
  CHECK(inferred(op::Flatten{.axis = -1}, {reals({n, 3, 4})}) == "f32[3*n,4]");
  CHECK(inferred(op::Flatten{.axis = 2}, {reals({n, 3})}) == "f32[3*n,1]");
  CHECK(inferred(op::Flatten{.axis = 3}, {reals({n, 3})}) == has("out of range"));
  CHECK(inferred(op::Squeeze{}, {reals({1, 3, 1})}) == "f32[3]");
  CHECK(inferred(op::Squeeze{}, {reals({n, 1})}) == "f32[...]");
  CHECK(inferred(op::Squeeze{}, {reals({n, 1, s}), ints({0, -2})}) == "f32[s]");
  CHECK(inferred(op::Squeeze{}, {reals({2}), ints({0})}) == has("not of size 1"));
  CHECK(inferred(op::Squeeze{}, {sizes({n})}) == "i64[]{n}");
  CHECK(inferred(op::Unsqueeze{}, {reals({n, unknown}), ints({-1, 0})}) == "f32[1,n,?,1]");
  CHECK(inferred(op::Unsqueeze{}, {reals({n}), longs({1})}) == "f32[?,?]");
  CHECK(inferred(op::Unsqueeze{}, {reals({n}), ints({0, -3})}) == has("named twice"));
}

TEST_CASE("ConstantOfShape and Range keep sizes symbolic") {
  CHECK(inferred(op::ConstantOfShape{}, {sizes({n, 2})}) == "f32[n,2]");
  CHECK(inferred(op::ConstantOfShape{ints({7})}, {ints({2})}) == "i64[2]{7,7}");
  CHECK(inferred(op::ConstantOfShape{}, {ints({-1})}) == has("size of -1"));
  CHECK(inferred(op::ConstantOfShape{Tensor()}, {ints({1})}) == has("must have 1 element"));
  CHECK(inferred(op::Range{}, {one_size(n), one_size(n + s), one_size(1)}) == "i64[s]");
  CHECK(inferred(op::Range{}, {one_size(1), one_size(n), one_size(1)}) == "i64[n-1*min(1,n)]");
  CHECK(inferred(op::Range{}, {one_size(n), one_size(n - 5), one_size(-2)}) == "i64[3]{n,n-2,n-4}");
  CHECK(inferred(op::Range{}, {Tensor::scalar(1.0F), Tensor::scalar(2.0F), Tensor::scalar(0.3F)}) ==
        "f32[4]");
  CHECK(inferred(op::Range{}, {one_size(0), one_size(n), one_size(0)}) == "the step is 0");
  CHECK(inferred(op::Range{}, {one_size(INT64_MIN), one_size(INT64_MAX), one_size(1)}) == "i64[?]");
}

TEST_CASE("Transpose, Concat and Split") {
  CHECK(inferred(op::Transpose{}, {reals({n, 2, 3})}) == "f32[3,2,n]");
  CHECK(inferred(op::Transpose{{1, 0}}, {longs({2, 2}).with_values({1, n, s, 4})}) == "i64[2,2]{1,s,n,4}");
  CHECK(inferred(op::Transpose{{1, 0}}, {Type()}) == "?[?,?]");
  CHECK(inferred(op::Transpose{{0, 0}}, {reals({2, 2})}) == has("named twice"));
  CHECK(inferred(op::Transpose{{0}}, {reals({2, 2})}) == has("does not fit rank 2"));
  CHECK(inferred(op::Concat{-1}, {reals({unknown, n}), reals({4, s})}) == "f32[4,s+n]");
  CHECK(inferred(op::Concat{}, {reals({2, 3}), Type()}) == "f32[?,3]");
  CHECK(inferred(op::Concat{}, {sizes({n}), longs({1}), ints({}), ints({5})}) == "i64[3]{n,?,5}");
  CHECK(inferred(op::Concat{}, {reals({2, 3}), reals({2, 4})}) == has("differ: 3 and 4"));
  CHECK(inferred(op::Split{.num_outputs = 3}, {reals({7})}) == "(f32[3], f32[3], f32[1])");
  CHECK(inferred(op::Split{.num_outputs = 2}, {reals({n * 2})}) == "(f32[n], f32[n])");
  CHECK(inferred(op::Split{.axis = 1, .num_outputs = 2}, {reals({n, 5}), ints({1, 4})}) ==
        "(f32[n,1], f32[n,4])");
  CHECK(inferred(op::Split{.num_outputs = 2}, {reals({5}), ints({1, 3})}) == has("differ: 4 and 5"));
  CHECK(inferred(op::Split{.num_outputs = 0}, {reals({5})}) == has("into 0 parts"));
  CHECK(inferred(op::Split{.num_outputs = 70}, {reals({70}), ints(Extents(70, 1))}) ==
        has("(f32[1], f32[1], "));
}

TEST_CASE("Slice clamps its bounds") {
  CHECK(inferred(op::Slice{}, {reals({10, n}), ints({-3}), ints({99})}) == "f32[3,n]");
  CHECK(inferred(op::Slice{}, {reals({10}), ints({8}), ints({INT64_MIN}), omitted, ints({-3})}) == "f32[3]");
  CHECK(inferred(op::Slice{}, {reals({10}), ints({8}), ints({0}), omitted, ints({INT64_MIN})}) == "f32[1]");
  CHECK(inferred(op::Slice{}, {reals({1, 512}), ints({0}), sizes({s}), ints({1})}) == "f32[1,min(512,s)]");
  CHECK(inferred(op::Slice{}, {reals({n}), ints({0}), ints({INT64_MAX})}) == "f32[n]");
  CHECK(inferred(op::Slice{}, {reals({n}), ints({0}), ints({-1})}) == "f32[n-1*min(1,n)]");
  CHECK(inferred(op::Slice{}, {reals({n * 2}), ints({0}), ints({INT64_MAX}), omitted, ints({2})}) ==
        "f32[n]");
  CHECK(inferred(op::Slice{}, {reals({n + s}), sizes({n}), sizes({n + s})}) == "f32[s]");
  CHECK(inferred(op::Slice{}, {reals({n}), ints({-1}), ints({-INT64_MAX}), omitted, ints({-1})}) == "f32[n]");
  CHECK(inferred(op::Slice{}, {reals({8}), ints({0}), sizes({n - 1})}) == "f32[?]");
  CHECK(inferred(op::Slice{}, {reals({8, 2}), longs({1}), longs({1}), longs({1})}) == "f32[?,?]");
  CHECK(inferred(op::Slice{}, {sizes({n, s, 3}), ints({1}), ints({-9}), omitted, ints({-1})}) ==
        "i64[2]{s,n}");
  CHECK(inferred(op::Slice{}, {reals({8}), ints({0}), ints({8}), omitted, ints({0})}) == "a step is 0");
  CHECK(inferred(op::Slice{}, {reals({8}), ints({0}), ints({8, 8})}) == has("differ in length"));
}

TEST_CASE("Expand, Tile, Pad and Trilu") {
  CHECK(inferred(op::Expand{}, {reals({3, 1}), sizes({n, 1, s})}) == "f32[n,3,s]");
  CHECK(inferred(op::Expand{}, {reals({3, 1}), longs({2})}) == "f32[3,?]");
  CHECK(inferred(op::Expand{}, {one_size(n), ints({2})}) == "i64[2]{n,n}");
  CHECK(inferred(op::Tile{}, {reals({n, 3}), sizes({2, s})}) == "f32[2*n,3*s]");
  CHECK(inferred(op::Tile{}, {reals({n, 3}), ints({2})}) == has("must have rank 1"));
  CHECK(inferred(op::Pad{}, {reals({n, 3}), ints({1, 0, 2, -1})}) == "f32[n+3,2]");
  CHECK(inferred(op::Pad{}, {reals({n, 3}), longs({2}), omitted, ints({-1})}) == "f32[n,?]");
  CHECK(inferred(op::Pad{}, {reals({3}), ints({-2, -2})}) == has("size of -1"));
  CHECK(inferred(op::Pad{}, {reals({3}), ints({1})}) == has("must have 2 elements"));
  CHECK(inferred(op::Trilu{}, {reals({3})}) == has("rank 2 or more"));
}

TEST_CASE("the Gathers") {
  CHECK(inferred(op::Gather{1}, {reals({n, 9, 4}), longs({s, 2})}) == "f32[n,s,2,4]");
  CHECK(inferred(op::Gather{}, {sizes({n, s, 3}), one_size(-2)}) == "i64[]{s}");
  CHECK(inferred(op::Gather{}, {sizes({n, s}), ints({0, 2})}) == "i64[2]{n,?}");
  CHECK(inferred(op::Gather{}, {reals({3}), reals({1})}) == has("must hold integers"));
  CHECK(inferred(op::GatherElements{}, {reals({5, 4}), longs({n, 4})}) == "f32[n,4]");
  CHECK(inferred(op::GatherND{1}, {reals({n, 5, 4}), longs({n, s, 1})}) == "f32[n,s,4]");
  CHECK(inferred(op::GatherND{}, {reals({5}), longs({2})}) == has("cannot take indices"));
  CHECK(inferred(op::GatherND{-1}, {reals({5}), longs({1})}) == has("batch_dims -1"));
}
