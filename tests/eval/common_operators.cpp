// Node types and operand forms that ONNX lacks, so that its node tests cannot reach them. The numbers are
// NumPy's.

#include "computed.hpp"

namespace graft::test {
namespace {

Tensor counting(const Extents& extents) {
  return Tensor::of(extents, detail::ops::first_axes(element_count(extents)));
}

TEST_CASE("FloorDiv rounds down, and the other shared arithmetic") {
  CHECK(computed(op::FloorDiv{}, {ints({7, -7, 7, -7, -6}), ints({2, 2, -2, -2, 2})}) ==
        "i64[5]{3,-4,-4,3,-3}");
  CHECK(computed(op::FloorDiv{}, {floats({-1, 5}), floats({4})}) == "f32[2]{-1,1}");
  CHECK(computed(op::FloorDiv{}, {ints({1}), ints({0})}) == "integer division by zero");
  CHECK(computed(op::SquaredDifference{}, {floats({1, -2}), floats({4})}) == "f32[2]{9,36}");
  CHECK(computed(op::Rsqrt{}, {floats({4, 0.25})}) == "f32[2]{0.5,2}");
}

TEST_CASE("TransposedMatMul swaps the last axes of matrices, but not of lists") {
  CHECK(computed(op::TransposedMatMul{true, false}, {counting({2, 3}), counting({2, 1})}) ==
        "i64[3,1]{3,4,5}");
  CHECK(computed(op::TransposedMatMul{true, true}, {counting({3}), counting({1, 2, 3})}) == "i64[1,2]{5,14}");
}

TEST_CASE("a symmetric Pad repeats the edge") {
  CHECK(computed(op::Pad{op::PadMode::symmetric}, {counting({3}), ints({2, 4})}) ==
        "i64[9]{1,0,0,1,2,2,1,0,0}");
}

TEST_CASE("StridedSlice is NumPy's indexing") {
  const Tensor x = counting({2, 3, 2});
  SUBCASE("x[-1, ::-2]") {
    const op::StridedSlice slice{.begin_mask = 2, .end_mask = 2, .shrink_axis_mask = 1};
    CHECK(computed(slice, {x, ints({-1, 0}), ints({0, 0}), ints({1, -2})}) == "i64[2,2]{10,11,6,7}");
  }
  SUBCASE("x[None, ..., 1:99]") {
    const op::StridedSlice slice{.ellipsis_mask = 2, .new_axis_mask = 1};
    CHECK(computed(slice, {x, ints({0, 0, 1}), ints({0, 0, 99})}) == "i64[1,2,3,1]{1,3,5,7,9,11}");
  }
  SUBCASE("backwards from outside") {
    const auto backwards = [](std::int64_t begin, std::int64_t end) {
      return computed(op::StridedSlice{}, {counting({3}), ints({begin}), ints({end}), ints({-1})});
    };
    CHECK(backwards(9, -9) == "i64[3]{2,1,0}");
    CHECK(backwards(-9, -9) == "i64[0]{}");
    CHECK(backwards(2, INT32_MAX) == "i64[0]{}");
  }
  SUBCASE("what does not fit") {
    CHECK(computed(op::StridedSlice{.shrink_axis_mask = 1}, {x, ints({2}), ints({3})}) ==
          "index 2 is out of range for an axis of size 2");
    CHECK(computed(op::StridedSlice{}, {x, ints({0}), ints({1}), ints({0})}) == "a stride is 0");
    CHECK(computed(op::StridedSlice{}, {counting({2}), ints({0, 0}), ints({1, 1})}) ==
          "2 indices are too many for shape [2]");
  }
}

TEST_CASE("StridedSlice keeps symbolic sizes, and follows them as values") {
  const Model model;
  Builder b(model.graph());
  const Node x = b.parameter("x", {ElementType::f32, {Dim::symbol("n"), 8}});
  const op::StridedSlice columns{.begin_mask = 1, .end_mask = 1};
  CHECK(to_string(b.call(columns, x, ints({0, 1}), ints({0, -1}), ints({-1, 2})).type()) == "f32[n,3]");
  const Node first =
      b.call(op::StridedSlice{.shrink_axis_mask = 1}, b.call<op::Shape>(x), ints({0}), ints({1}));
  CHECK(first.type().values() == std::vector{Dim::symbol("n")});
}

TEST_CASE("sizes and axes may be of any integer type, and scalars") {
  const Tensor x = counting({2, 2});
  CHECK(computed(op::Reshape{}, {x, Tensor::scalar(std::uint64_t{4})}) == "i64[4]{0,1,2,3}");
  CHECK(computed(op::Unsqueeze{}, {x, Tensor::scalar(std::int8_t{-1})}) == "i64[2,2,1]{0,1,2,3}");
  CHECK(computed(op::ReduceSum{}, {x, Tensor::scalar(std::uint16_t{1})}) == "i64[2,1]{1,5}");
  CHECK(computed(op::TopK{}, {x, Tensor::scalar(1)}) == "i64[2,1]{1,3} i64[2,1]{1,1}");
}

TEST_CASE("TopK orders signs, zeros and NaN, and the lower index wins a tie") {
  CHECK(computed(op::TopK{}, {floats({-2, -0.0F, NAN, 0, -1}), ints({4})}) ==
        "f32[4]{nan,-0,0,-1} i64[4]{2,1,3,4}");
}

}  // namespace
}  // namespace graft::test
