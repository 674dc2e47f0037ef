// Expected values are what ONNX Runtime gives, except in cases about bad input.

#include "computed.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("arithmetic broadcasts either operand") {
  CHECK(computed(op::Add{}, {sample({2, 1, 2}), sample({3, 1})}) ==
        "f32[2,3,2]{-10,-3,-3,4,-7,0,-7,0,0,7,-4,3}");
  CHECK(computed(op::Sub{}, {Tensor::of<float>({}, {1}), sample({3})}) == "f32[3]{6,-1,3}");
  CHECK(computed(op::Mul{}, {sample({2, 0}), sample({1})}) == "f32[2,0]{}");
  CHECK(computed(op::Div{}, {sample({2, 2}), floats({2, 4})}) == "f32[2,2]{-2.5,0.5,-1,1.25}");
  CHECK(computed(op::Max{}, {sample({3}), floats({0}), sample({2, 1})}) == "f32[2,3]{0,2,0,2,2,2}");
  CHECK(computed(op::Min{}, {floats({1, NAN}), floats({NAN, 1})}) == "f32[2]{nan,nan}");
}

TEST_CASE("each element type keeps its own arithmetic") {
  CHECK(computed(op::Add{}, {Tensor::list<std::int32_t>({INT32_MAX}), Tensor::list<std::int32_t>({1})}) ==
        "i32[1]{-2147483648}");
  CHECK(computed(op::Mul{}, {ints({INT64_MAX}), ints({2})}) == "i64[1]{-2}");
  CHECK(computed(op::Add{}, {Tensor::list<Half>({Half(2048), Half(1)}),
                             Tensor::list<Half>({Half(1), Half(0.5)})}) == "f16[2]{2048,1.5}");
  CHECK(computed(op::Div{}, {ints({-7, 7}), ints({2, -2})}) == "i64[2]{-3,-3}");
  CHECK(computed(op::Max{}, {Tensor::list<std::uint64_t>({UINT64_MAX}), Tensor::list<std::uint64_t>({1})}) ==
        "u64[1]{18446744073709551615}");
  CHECK(computed(op::Mod{}, {ints({-7, 7, 6}), ints({3, -3, -3})}) == "i64[3]{2,-2,0}");
  CHECK(computed(op::Mod{.fmod = true}, {floats({-7.5, 7.5}), floats({2, -2})}) == "f32[2]{-1.5,1.5}");
  CHECK(computed(op::Pow{}, {ints({-3, 2}), ints({3, 10})}) == "i64[2]{-27,1024}");
  CHECK(computed(op::Pow{}, {floats({4, -2}), ints({-1, 3})}) == "f32[2]{0.25,-8}");
  CHECK(computed(op::Pow{}, {ints({9}), floats({0.5})}) == "i64[1]{3}");
  CHECK(computed(op::Abs{}, {Tensor::list<std::int8_t>({-128, -3})}) == "i8[2]{-128,3}");
  CHECK(computed(op::Neg{}, {floats({0, 2})}) == "f32[2]{-0,-2}");
}

TEST_CASE("functions of one operand") {
  CHECK(is_near(result(op::Exp{}, {floats({-4, -0.5, 0, 2})}), {0.01831564, 0.6065307, 1, 7.389056}));
  CHECK(is_near(result(op::Erf{}, {floats({-4, -0.5, 0, 2})}), {-1, -0.5204999, 0, 0.9953223}));
  CHECK(is_near(result(op::Sin{}, {floats({-4, -0.5, 0, 2})}), {0.7568025, -0.4794255, 0, 0.9092974}));
  CHECK(is_near(result(op::Cos{}, {floats({-4, -0.5, 0, 2})}), {-0.6536436, 0.8775826, 1, -0.4161468}));
  CHECK(is_near(result(op::Floor{}, {floats({-4, -0.5, 0, 2})}), {-4, -1, 0, 2}));
  CHECK(is_near(result(op::Ceil{}, {floats({-4, -0.5, 0, 2})}), {-4, -0, 0, 2}));
  CHECK(is_near(result(op::Relu{}, {floats({-4, -0.5, 0, 2})}), {0, 0, 0, 2}));
  CHECK(is_near(result(op::Sigmoid{}, {floats({-4, -0.5, 0, 2})}), {0.01798624, 0.3775407, 0.5, 0.8807971}));
  CHECK(is_near(result(op::Tanh{}, {floats({-4, -0.5, 0, 2})}), {-0.9993292, -0.4621172, 0, 0.9640276}));
  CHECK(is_near(result(op::HardSwish{}, {floats({-4, -0.5, 0, 2})}), {-0, -0.2083333, 0, 1.666667}));
  CHECK(is_near(result(op::HardSigmoid{}, {floats({-4, -0.5, 0, 2})}), {0, 0.4, 0.5, 0.9}));
  CHECK(is_near(result(op::LeakyRelu{}, {floats({-4, -0.5, 0, 2})}), {-0.04, -0.005, 0, 2}));
  CHECK(is_near(result(op::Gelu{}, {floats({-4, -0.5, 0, 2})}), {-0.0001267195, -0.1542688, 0, 1.9545}));
  CHECK(is_near(result(op::Gelu{.approximate = op::GeluApproximation::tanh}, {floats({-4, -0.5, 0, 2})}),
                {-7.009506e-05, -0.154286, 0, 1.954598}));
  CHECK(is_near(result(op::Softplus{}, {floats({-200, 0, 2, 200})}), {0, 0.6931472, 2.126928, 200}));
  CHECK(is_near(result(op::Sqrt{}, {floats({0.25, 3})}), {0.5, 1.732051}));
  CHECK(is_near(result(op::Log{}, {floats({0.25, 3})}), {-1.386294, 1.098612}));
  CHECK(is_near(result(op::Reciprocal{}, {floats({0.25, 3})}), {4, 0.3333333}));
  CHECK(computed(op::PRelu{}, {sample({2, 2}), Tensor::of<float>({2, 1}, {0.5, 2})}) ==
        "f32[2,2]{-2.5,2,-4,5}");
  CHECK(computed(op::Clip{}, {floats({-4, -0.5, 0, 2}), Tensor(), Tensor::of<float>({}, {1})}) ==
        "f32[4]{-4,-0.5,0,1}");
  CHECK(computed(op::Clip{}, {ints({-5, 5}), Tensor::of<std::int64_t>({}, {3}),
                              Tensor::of<std::int64_t>({}, {1})}) == "i64[2]{1,1}");
}

TEST_CASE("comparisons and choices") {
  CHECK(computed(op::Equal{}, {floats({1, 2, 3, NAN}), floats({2})}) == "bool[4]{0,1,0,0}");
  CHECK(computed(op::Less{}, {floats({1, 2, 3, NAN}), floats({2})}) == "bool[4]{1,0,0,0}");
  CHECK(computed(op::LessOrEqual{}, {floats({1, 2, 3, NAN}), floats({2})}) == "bool[4]{1,1,0,0}");
  CHECK(computed(op::Greater{}, {floats({1, 2, 3, NAN}), floats({2})}) == "bool[4]{0,0,1,0}");
  CHECK(computed(op::GreaterOrEqual{}, {floats({1, 2, 3, NAN}), floats({2})}) == "bool[4]{0,1,1,0}");
  CHECK(computed(op::And{}, {Tensor::list<bool>({false, true}), Tensor::of<bool>({2, 1}, {false, true})}) ==
        "bool[2,2]{0,0,0,1}");
  CHECK(computed(op::Or{}, {Tensor::list<bool>({false, true}), Tensor::of<bool>({2, 1}, {false, true})}) ==
        "bool[2,2]{0,1,1,1}");
  CHECK(computed(op::Xor{}, {Tensor::list<bool>({false, true}), Tensor::of<bool>({2, 1}, {false, true})}) ==
        "bool[2,2]{0,1,1,0}");
  CHECK(computed(op::Not{}, {Tensor::list<bool>({false, true})}) == "bool[2]{1,0}");
  CHECK(computed(op::Where{}, {Tensor::of<bool>({2, 1}, {true, false}), ints({1, 2}), ints({9})}) ==
        "i64[2,2]{1,2,9,9}");
}

TEST_CASE("casts") {
  CHECK(computed(op::Cast{.to = ElementType::i32}, {floats({-1.9, 0.4, 300})}) == "i32[3]{-1,0,300}");
  CHECK(computed(op::Cast{.to = ElementType::boolean}, {floats({0, 0.4, NAN})}) == "bool[3]{0,1,1}");
  CHECK(computed(op::Cast{.to = ElementType::u8}, {ints({300, -1})}) == "u8[2]{44,255}");
  CHECK(computed(op::Cast{.to = ElementType::f16}, {floats({0.1, 1000000.0})}) == "f16[2]{0.099975586,inf}");
  CHECK(computed(op::CastLike{}, {Tensor::list<bool>({true, false}), floats({7})}) == "f32[2]{1,0}");
  CHECK(computed(op::Identity{}, {sample({2})}) == "f32[2]{-5,2}");
}

TEST_CASE("elementwise evaluators survive bad input") {
  CHECK(computed(op::Div{}, {ints({1}), ints({0})}) == has("integer division by zero"));
  CHECK(computed(op::Mod{}, {Tensor::list<std::uint8_t>({1}), Tensor::list<std::uint8_t>({0})}) ==
        has("integer division by zero"));
  CHECK(computed(op::Div{}, {ints({INT64_MIN}), ints({-1})}) == has("{-9223372036854775808}"));
  CHECK(computed(op::Mod{}, {ints({INT64_MIN}), ints({-1})}) == has("{0}"));
  CHECK(computed(op::Add{}, {sample({2}), sample({3})}) == has("do not broadcast"));
  CHECK(computed(op::Add{}, {floats({1}), Tensor::list<Half>({Half(1)})}) == has("do not mix"));
  CHECK(computed(op::Add{}, {sample({2}), Tensor()}) == has("cannot be omitted"));
  CHECK(computed(op::Sqrt{}, {ints({4})}) == has("type i64 are not supported"));
  CHECK(computed(op::Dropout{}, {sample({2})}) == has("f32[2]{-5,2} bool[2]{1,1}"));
  CHECK(computed(op::Dropout{}, {sample({2}), Tensor(), Tensor::list<bool>({true})}) == has("training mode"));
}

TEST_CASE("shape operators") {
  CHECK(computed(op::Shape{.start = 1}, {sample({2, 3, 4})}) == "i64[2]{3,4}");
  CHECK(computed(op::Size{}, {sample({2, 3})}) == "i64[]{6}");
  CHECK(computed(op::Reshape{}, {sample({2, 2}), ints({0, 1, -1})}) == "f32[2,1,2]{-5,2,-2,5}");
  CHECK(computed(op::Flatten{.axis = 0}, {sample({2})}) == "f32[1,2]{-5,2}");
  CHECK(computed(op::Squeeze{}, {sample({1, 2, 1})}) == "f32[2]{-5,2}");
  CHECK(computed(op::Unsqueeze{}, {sample({2}), ints({-1})}) == "f32[2,1]{-5,2}");
  CHECK(computed(op::ConstantOfShape{}, {ints({1, 2})}) == "f32[1,2]{0,0}");
  CHECK(computed(op::Range{}, {Tensor::of<std::int64_t>({}, {5}), Tensor::of<std::int64_t>({}, {-2}),
                               Tensor::of<std::int64_t>({}, {-3})}) == "i64[3]{5,2,-1}");
  CHECK(computed(op::Range{}, {Tensor::of<float>({}, {1}), Tensor::of<float>({}, {2}),
                               Tensor::of<float>({}, {0.25})}) == "f32[4]{1,1.25,1.5,1.75}");
}

TEST_CASE("moving elements") {
  CHECK(computed(op::Transpose{.perm = {2, 0, 1}}, {sample({2, 3, 2})}) ==
        "f32[2,2,3]{-5,-2,1,4,-4,-1,2,5,-3,0,3,-5}");
  CHECK(computed(op::Transpose{}, {Tensor::of<std::uint8_t>({2, 2}, {1, 2, 3, 4})}) == "u8[2,2]{1,3,2,4}");
  CHECK(computed(op::Concat{.axis = 1}, {sample({2, 1}), sample({2, 0}), sample({2, 2})}) ==
        "f32[2,3]{-5,-5,2,2,-2,5}");
  CHECK(computed(op::Split{.axis = -1, .num_outputs = 2}, {sample({2, 3})}) ==
        "f32[2,2]{-5,2,5,1} f32[2,1]{-2,-3}");
  CHECK(computed(op::Split{.num_outputs = 2}, {sample({3}), ints({0, 3})}) == "f32[0]{} f32[3]{-5,2,-2}");
  CHECK(computed(op::Slice{}, {sample({3, 4}), ints({-1, 1}), ints({INT64_MIN, 9}), ints({1, 0}),
                               ints({-2, 1})}) == "f32[2,2]{0,-3,-5,3}");
  CHECK(computed(op::Slice{}, {sample({3}), ints({2}), ints({1})}) == "f32[0]{}");
  CHECK(computed(op::Expand{}, {Tensor::list<Half>({Half(1), Half(2)}), ints({2, 1})}) ==
        "f16[2,2]{1,2,1,2}");
  CHECK(computed(op::Tile{}, {sample({2, 2}), ints({2, 2})}) ==
        "f32[4,4]{-5,2,-5,2,-2,5,-2,5,-5,2,-5,2,-2,5,-2,5}");
  CHECK(computed(op::Trilu{}, {sample({2, 2, 3}), Tensor::of<std::int64_t>({}, {1})}) ==
        "f32[2,2,3]{0,2,-2,0,0,-3,0,0,-4,0,0,-5}");
  CHECK(computed(op::Trilu{.upper = false}, {sample({3, 2})}) == "f32[3,2]{-5,0,-2,5,1,-3}");
}

TEST_CASE("padding") {
  CHECK(computed(op::Pad{}, {sample({2, 2}), ints({1, -1, 0, 1}), Tensor::of<float>({}, {9})}) ==
        "f32[3,2]{9,9,2,9,5,9}");
  CHECK(computed(op::Pad{}, {sample({2, 1}), ints({1, 0}), Tensor(), ints({-1})}) == "f32[2,2]{0,-5,0,2}");
  CHECK(computed(op::Pad{.mode = op::PadMode::reflect}, {sample({3}), ints({2, 2})}) ==
        "f32[7]{-2,2,-5,2,-2,2,-5}");
  CHECK(computed(op::Pad{.mode = op::PadMode::edge}, {sample({3}), ints({2, 2})}) ==
        "f32[7]{-5,-5,-5,2,-2,-2,-2}");
  CHECK(computed(op::Pad{.mode = op::PadMode::wrap}, {sample({3}), ints({2, 2})}) ==
        "f32[7]{2,-2,-5,2,-2,-5,2}");
}

TEST_CASE("gathering") {
  CHECK(computed(op::Gather{.axis = 1}, {sample({2, 3}), Tensor::of<std::int64_t>({1, 2}, {-1, 0})}) ==
        "f32[2,1,2]{-2,-5,-3,5}");
  CHECK(computed(op::Gather{}, {sample({3, 2}), Tensor::of<std::int32_t>({}, {1})}) == "f32[2]{-2,5}");
  CHECK(computed(op::GatherElements{}, {sample({2, 3}), Tensor::of<std::int64_t>({2, 2}, {1, -2, 0, 1})}) ==
        "f32[2,2]{5,2,-5,1}");
  CHECK(computed(op::GatherND{.batch_dims = 1},
                 {sample({2, 3, 2}), Tensor::of<std::int64_t>({2, 1}, {2, -3})}) == "f32[2,2]{1,-3,4,0}");
  CHECK(computed(op::GatherND{}, {sample({2, 3}), Tensor::of<std::int64_t>({2, 2}, {1, 2, 0, 1})}) ==
        "f32[2]{-3,2}");
}

TEST_CASE("moving evaluators survive bad input") {
  CHECK(computed(op::Gather{}, {sample({3}), ints({3})}) ==
        has("index 3 is out of range for an axis of size 3"));
  CHECK(computed(op::GatherElements{}, {sample({3}), ints({-4})}) == has("out of range"));
  CHECK(computed(op::GatherElements{}, {sample({2, 1}), Tensor::of<std::int64_t>({1, 2}, {0, 0})}) ==
        has("reach outside"));
  CHECK(computed(op::GatherND{}, {sample({3}), ints({INT64_MIN})}) == has("out of range"));
  CHECK(computed(op::Expand{}, {sample({1}), ints({1099511627776, 1099511627776})}) ==
        has("no tensor can have"));
  CHECK(computed(op::Tile{}, {sample({4}), ints({4611686018427387904})}) == has("no tensor can have"));
  CHECK(computed(op::Pad{}, {sample({3}), ints({INT64_MIN, INT64_MAX})}) == has("out of range"));
  CHECK(computed(op::Pad{.mode = op::PadMode::reflect}, {sample({0}), ints({1, 1})}) == has("empty axis"));
  CHECK(computed(op::Pad{}, {sample({1}), ints({1, 1}), ints({0})}) == has("cannot be padded with i64"));
  CHECK(computed(op::Trilu{}, {sample({2, 2}), ints({INT64_MIN})}) == has("{-5,2,-2,5}"));
  CHECK(computed(op::Reshape{}, {sample({4}), ints({3})}) == has("cannot be reshaped"));
  CHECK(computed(op::Range{}, {floats({0}), floats({1}), floats({0})}) == has("there is no range"));
}

TEST_CASE("reductions") {
  CHECK(computed(op::ReduceSum{}, {sample({2, 3, 2}), ints({0, 2})}) == "f32[1,3,1]{1,2,-8}");
  CHECK(computed(op::ReduceMean{.keepdims = false}, {sample({2, 4}), ints({-1})}) == "f32[2]{0,0.5}");
  CHECK(computed(op::ReduceMean{}, {ints({1, 2, 4})}) == "i64[1]{2}");
  CHECK(computed(op::ReduceMax{}, {sample({2, 3}), ints({0})}) == "f32[1,3]{5,2,-2}");
  CHECK(computed(op::ReduceMin{}, {sample({2, 3})}) == "f32[1,1]{-5}");
  CHECK(computed(op::ReduceProd{}, {sample({2, 2}), ints({1})}) == "f32[2,1]{-10,-10}");
  CHECK(computed(op::ReduceL2{}, {floats({3, -4})}) == "f32[1]{5}");
  CHECK(computed(op::ReduceSum{.noop_with_empty_axes = true}, {sample({2})}) == "f32[2]{-5,2}");
  CHECK(computed(op::ReduceMax{}, {sample({2, 0}), ints({1})}) == "f32[2,1]{-inf,-inf}");
  CHECK(computed(op::ReduceMax{}, {ints({INT64_MAX, 1})}) == "i64[1]{9223372036854775807}");
  CHECK(computed(op::ArgMax{}, {floats({1, 3, 3})}) == "i64[1]{1}");
  CHECK(computed(op::ArgMax{.select_last_index = true}, {floats({1, 3, 3})}) == "i64[1]{2}");
  CHECK(computed(op::ArgMin{.axis = 1, .keepdims = false}, {sample({2, 3, 2})}) == "i64[2,2]{0,2,1,2}");
}

TEST_CASE("normalisations") {
  CHECK(is_near(result(op::Softmax{}, {floats({1000, 1001})}), {0.2689414, 0.7310586}));
  CHECK(
      is_near(result(op::Softmax{.axis = 1}, {sample({2, 2, 2})}),
              {0.04742587, 0.04742587, 0.9525741, 0.9525741, 0.04742587, 0.04742587, 0.9525741, 0.9525741}));
  CHECK(is_near(result(op::LogSoftmax{}, {sample({2, 2})}),
                {-7.000911, -0.0009114164, -7.000911, -0.0009114164}));
  CHECK(is_near(result(op::FlatSoftmax{}, {sample({1, 2, 2})}),
                {4.32074e-05, 0.04738267, 0.0008678439, 0.9517063}));
  CHECK(is_near(result(op::FlatLogSoftmax{}, {sample({1, 2, 2})}),
                {-10.0495, -3.049499, -7.049499, -0.04949877}));
  CHECK(is_near(result(op::LayerNormalization{}, {sample({2, 3}), floats({1, 2, 3}), floats({0, 1, 0})}),
                {-1.162476, 3.557446, -0.3487428, 1.224744, 1, -3.674233}));
  CHECK(is_near(result(op::LayerNormalization{.axis = 0}, {sample({2, 2}), sample({2, 2})}),
                {6.565319, 1.050451, 1.050451, 6.565319}));
  CHECK(is_near(result(op::BatchNormalization{}, {sample({2, 2, 2}), floats({1, 2}), floats({0, 1}),
                                                  floats({3, -1}), floats({4, 0.25})}),
                {-3.999995, -0.4999994, -2.99992, 24.99952, -0.9999988, -2.999996, 20.9996, 4.99992}));
  CHECK(is_near(result(op::InstanceNormalization{}, {sample({1, 2, 3}), floats({1, 2}), floats({0, 1})}),
                {-1.162476, 1.278723, -0.1162476, 3.449489, 1, -1.449489}));
}

TEST_CASE("matrix products") {
  CHECK(computed(op::MatMul{}, {sample({2, 1, 1, 3}), sample({2, 3, 2})}) ==
        "f32[2,2,1,2]{19,6,-26,16,-30,24,19,18}");
  CHECK(computed(op::MatMul{}, {sample({3}), sample({2, 3, 2})}) == "f32[2,2]{19,6,-26,16}");
  CHECK(computed(op::MatMul{}, {sample({2, 3}), sample({3})}) == "f32[2]{33,-17}");
  CHECK(computed(op::MatMul{}, {sample({2, 131}), sample({131, 2})}) == "f32[2,2]{663,-133,123,3}");
  CHECK(computed(op::MatMul{}, {sample({1, 0}), sample({0, 2})}) == "f32[1,2]{0,0}");
  CHECK(computed(op::MatMul{}, {ints({-3, 4}), ints({5, 1})}) == "i64[]{-11}");
  CHECK(computed(op::Gemm{.alpha = 0.5, .beta = 2.0, .trans_a = true, .trans_b = true},
                 {sample({3, 2}), sample({2, 3}), sample({2, 1})}) == "f32[2,2]{-0.5,-25,7,16}");
}

TEST_CASE("convolutions") {
  CHECK(computed(op::Conv{.pads = {1, 0, 0, 1}, .strides = {2, 2}},
                 {sample({1, 2, 4, 3}), sample({2, 2, 2, 2}), sample({2})}) ==
        "f32[1,2,2,2]{23,19,-26,34,5,29,-15,41}");
  CHECK(computed(op::Conv{.dilations = {3}, .group = 2}, {sample({2, 4, 5}), sample({2, 2, 2})}) ==
        "f32[2,2,2]{21,-1,9,-32,-1,-1,3,17}");
  CHECK(computed(op::Conv{}, {sample({1, 50, 4}), sample({2, 50, 3})}) == "f32[1,2,2]{-474,123,297,83}");
  CHECK(computed(op::Conv{}, {sample({1, 1, 2, 2, 3}), sample({1, 1, 2, 1, 2})}) ==
        "f32[1,1,1,2,2]{21,-34,-34,-34}");
  CHECK(computed(op::Conv{.auto_pad = op::AutoPad::same_upper}, {sample({1, 1, 3}), sample({1, 1, 2})}) ==
        "f32[1,1,3]{29,-14,10}");
  CHECK(computed(op::Conv{.auto_pad = op::AutoPad::same_lower}, {sample({1, 1, 3}), sample({1, 1, 2})}) ==
        "f32[1,1,3]{-10,29,-14}");
  CHECK(computed(op::ConvTranspose{.group = 2, .strides = {2}},
                 {sample({1, 4, 2}), sample({4, 2, 2}), sample({4})}) ==
        "f32[1,4,4]{18,-9,-10,-16,4,-23,18,12,2,-7,10,-11,24,4,8,20}");
  CHECK(computed(
            op::ConvTranspose{
                .dilations = {1, 2}, .output_padding = {1, 0}, .pads = {1, 0, 0, 1}, .strides = {2, 1}},
            {sample({1, 2, 2, 2}), sample({2, 1, 2, 2})}) ==
        "f32[1,1,4,3]{14,-16,-25,14,-25,-16,20,-10,-10,0,0,0}");
  CHECK(computed(op::ConvTranspose{.output_shape = {6}, .strides = {2}},
                 {sample({1, 1, 3}), sample({1, 1, 3})}) == "f32[1,1,6]{-10,0,4,6,-4,4}");
}

TEST_CASE("pools") {
  CHECK(computed(op::MaxPool{.kernel_shape = {2}, .pads = {1, 1}},
                 {Tensor::of<float>({1, 1, 3}, {-3, -2, -1})}) == "f32[1,1,4]{-3,-2,-1,-1}");
  CHECK(computed(op::MaxPool{.ceil_mode = true, .kernel_shape = {2, 2}, .strides = {2, 2}},
                 {sample({1, 2, 3, 3})}) == "f32[1,2,2,2]{5,-2,4,-4,3,5,1,4}");
  CHECK(computed(op::MaxPool{.dilations = {2}, .kernel_shape = {2}},
                 {Tensor::of<std::int8_t>({1, 1, 3}, {-3, -9, 4})}) == "i8[1,1,1]{4}");
  CHECK(computed(op::AveragePool{.kernel_shape = {2, 2}, .pads = {1, 1, 0, 0}}, {sample({1, 1, 2, 2})}) ==
        "f32[1,1,2,2]{-5,-1.5,-3.5,0}");
  CHECK(is_near(result(op::AveragePool{.ceil_mode = true,
                                       .count_include_pad = true,
                                       .kernel_shape = {4},
                                       .pads = {1, 1},
                                       .strides = {2}},
                       {sample({1, 1, 5})}),
                {-1.25, 1.5, 2}));
  CHECK(computed(op::GlobalAveragePool{}, {sample({1, 2, 2, 2})}) == "f32[1,2,1,1]{0,0.5}");
  CHECK(computed(op::GlobalMaxPool{}, {sample({1, 2, 3})}) == "f32[1,2,1]{2,5}");
}

TEST_CASE("layers survive bad input") {
  CHECK(computed(op::MatMul{}, {sample({2, 3}), sample({2, 3})}) == has("cannot be multiplied"));
  CHECK(computed(op::Conv{}, {sample({1, 3, 4}), sample({1, 2, 1})}) == has("differ: 3 and 2"));
  CHECK(computed(op::Conv{}, {sample({1, 1, 4}), sample({2, 1, 1}), sample({1})}) ==
        has("the bias must have 2"));
  CHECK(computed(op::MaxPool{.kernel_shape = {1}, .strides = {0}}, {sample({1, 1, 4})}) ==
        has("strides cannot hold 0"));
  CHECK(computed(op::BatchNormalization{}, {sample({1, 2}), sample({2}), sample({2}), sample({1}),
                                            sample({2})}) == has("must have 2 elements"));
  CHECK(computed(op::ArgMax{}, {sample({0})}) == has("the axis is empty"));
}
