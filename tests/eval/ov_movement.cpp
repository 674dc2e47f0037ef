// The interoperability tests compare these node types with OpenVINO. Here is what that cannot show.

#include "computed.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("blocks that do not fit their operand are refused") {
  const Tensor none = ints({0, 0});
  CHECK(computed(op::ov::SpaceToBatch{}, {sample({1, 5}), ints({1, 2}), none, none}) ==
        "a size of 5 is not a multiple of 2");
  CHECK(computed(op::ov::SpaceToBatch{}, {sample({1, 4}), ints({1, 0}), none, none}) ==
        "a block or group size of 0 is not positive");
  CHECK(computed(op::ov::SpaceToBatch{}, {sample({1, 4}), ints({1, 2}), ints({0, -2}), none}) ==
        "the pads or crops must not be negative, but one is -2");
  CHECK(computed(op::ov::BatchToSpace{}, {sample({2, 1}), ints({1, 2}), ints({0, 3}), none}) ==
        "the result would have a size of -1");
  CHECK(computed(op::ov::DepthToSpace{2}, {sample({1, 6, 1, 1})}) == "a size of 3 is not a multiple of 2");
  CHECK(computed(op::ov::ShuffleChannels{1, 4}, {sample({1, 6})}) == "a size of 6 is not a multiple of 4");
}

TEST_CASE("a broadcast never stretches its target, and an index stays in range") {
  using enum op::ov::BroadcastMode;
  CHECK(computed(op::ov::Broadcast{}, {sample({3}), ints({2, 1})}) ==
        "shape [3] does not broadcast to [2,1]");
  CHECK(computed(op::ov::Broadcast{explicit_axes}, {sample({2, 2}), ints({2, 2}), ints({1, 0})}) ==
        "the axes of [2,2] have no such places in rank 2");
  CHECK(computed(op::ov::Broadcast{pdpd, 0}, {ints({7, 8}), ints({2, 2})}) == "i64[2,2]{7,7,8,8}");
  CHECK(computed(op::ov::ScatterUpdate{}, {ints({1, 2}), ints({-1}), ints({9})}) == "index -1 is negative");
  CHECK(computed(op::ov::BatchGather{1, 1}, {sample({1, 2}), ints({2})}) ==
        "index 2 is out of range for an axis of size 2");
}

TEST_CASE("TopK gives at most the whole axis, and tells large integers apart") {
  const std::int64_t large = std::int64_t{1} << 60;
  CHECK(computed(op::ov::TopK{}, {ints({4, 6}), ints({5})}) == "i64[2]{6,4} i32[2]{1,0}");
  CHECK(result(op::ov::TopK{}, {ints({large, large + 1}), ints({1})}) == ints({large + 1}));
}

TEST_CASE("sizes stay symbolic through ShapeOf, Broadcast and blocks") {
  const Model model;
  Builder b(model.graph());
  const Node x = b.parameter("x", {ElementType::f32, {Dim::symbol("n"), 6}});
  const Node spread = b.call<op::ov::Broadcast>(sample({6}), b.call<op::ov::ShapeOf>(x));
  const Node packed = b.call<op::ov::SpaceToBatch>(spread, ints({1, 2}), ints({0, 0}), ints({0, 2}));
  CHECK(to_string(packed.type()) == "f32[2*n,4]");
  CHECK(b.call<op::ov::BatchToSpace>(packed, ints({1, 2}), ints({0, 0}), ints({0, 2})).type() == x.type());
}
