#include "runtime/support.hpp"

using namespace graft;
using namespace graft::test;

namespace {

/// Once as a constant, and once as an input.
void check_with_weights(const Shape& input, const Extents& extents, const char* kernel,
                        const std::function<Node(Sketch&, Node)>& make) {
  for (const bool is_constant : {true, false}) {
    Sketch g(f32(input));
    const Node weights =
        is_constant ? Node(g.constant(file_weights(extents))) : g.parameter("w", f32(Shape(extents)));
    check_against_plain(g.end(make(g, weights)), is_constant ? kernel : "");
  }
}

void check_conv(const op::Conv& conv, const Shape& input, const Extents& weights, const char* kernel) {
  check_with_weights(input, weights, kernel, [&](Sketch& g, Node w) {
    return g.call<op::Relu>(g.call(conv, g.x, w, file_weights({weights[0]})));
  });
}

Node same_conv(Sketch& g, Node x, std::int64_t filters, std::int64_t kernel, std::int64_t group = 1) {
  const std::int64_t channels = *x.shape()[1].constant() / group;
  return g.call(op::Conv{.auto_pad = op::AutoPad::same_upper, .group = group}, x,
                file_weights({filters, channels, kernel, kernel}, 0.2F), file_weights({filters}));
}

template <class T>
Node quantized_constant(Sketch& g, const Extents& extents, const Quantization& quantization) {
  const Tensor levels = Tensor::generate<T>(extents, [](std::span<T> out) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = static_cast<T>(i * i * 37 % 251);
  });
  return g.constant(levels, quantization);
}

template <class T>
void check_quantized(const AnyOp& layer, const Shape& input, const Extents& weights, std::size_t filter_axis,
                     const char* kernel) {
  constexpr ElementType type = element_type_of<T>;
  const auto filters = static_cast<std::size_t>(weights[filter_axis]);
  Quantization scales{{0.01F}, {131}};
  if (std::is_signed_v<T>) {
    scales = {std::vector<float>(filters, 0.01F), Extents(filters), static_cast<std::int64_t>(filter_axis)};
    scales.scales.back() = 0.003F;
  }
  Sketch g(Type(type, input).quantized({{0.05F}, {7}}));
  const Quantization result{{0.2F}, {20}};
  const Node y = g.call(op::Quantized{layer, type, result}, g.x, quantized_constant<T>(g, weights, scales),
                        quantized_constant<std::int32_t>(g, {weights[filter_axis]}, {{0.0005F}, {0}}));
  g.end(g.call(op::Quantized{op::Clip(), type, result}, y, Tensor::scalar(-1.0F), Tensor::scalar(16.0F)));
  CHECK(check_against_plain(g, kernel, 0).size() == 1);
}

}  // namespace

TEST_CASE("MatMul of every rank and broadcast") {
  const Dim n = open_size();
  const std::vector<std::pair<Shape, Extents>> cases{
      {{n, 19}, {19, 21}},    {{2, n, 19}, {19, 5}},       {{19}, {19, 21}},
      {{n, 19}, {19}},        {{19}, {3, 19, 2}},          {{3, n, 5}, {3, 5, 9}},
      {{n, 5}, {2, 3, 5, 9}}, {{n, 1, 4, 5}, {3, 5, 9}},   {{n, 300}, {300, 1001}},
      {{301, 70}, {70, 33}},  {{2, 3, n, 5}, {2, 1, 5, 9}}};
  for (const auto& [a, b] : cases)
    check_with_weights(a, b, "MatMul",
                       [](Sketch& g, Node w) { return g.call<op::Gelu>(g.call<op::MatMul>(g.x, w)); });
  Sketch g(f32({2, 0}));
  g.end(g.call<op::MatMul>(g.x, file_weights({0, 3})));
  CHECK(Session(g).run({file_weights({2, 0})})[0] == Tensor::filled(ElementType::f32, {2, 3}, 0));
}

TEST_CASE("Gemm with every transposition and addend") {
  for (const int form : {0, 1, 2, 3}) {
    const op::Gemm gemm{0.5F, form == 3 ? -2.0F : 1.0F, (form & 1) != 0, (form & 2) != 0};
    for (const Extents& addend : std::vector<Extents>{{}, {17}, {6, 1}, {6, 17}}) {
      check_with_weights(gemm.trans_a ? Shape{9, 6} : Shape{6, 9},
                         gemm.trans_b ? Extents{17, 9} : Extents{9, 17}, "reshaped",
                         [&](Sketch& g, Node w) { return g.call(gemm, g.x, w, file_weights(addend)); });
    }
  }
}

TEST_CASE("Conv with groups, strides, dilation and padding, in one to three dimensions") {
  const Dim n = open_size();
  check_conv({}, {n, 5, 4, 3}, {7, 5, 1, 1}, "reshaped");
  check_conv({.group = 3}, {n, 15, 14, 13}, {21, 5, 1, 1}, "reshaped");
  check_conv({.strides = {2, 2}}, {n, 5, 4, 3}, {7, 5, 1, 1}, "reshaped");
  check_conv({.pads = {1, 0, 0, 0}}, {n, 5, 4, 3}, {7, 5, 1, 1}, "reshaped");
  check_conv({.dilations = {2, 1}, .group = 2, .pads = {1, 2, 0, 1}, .strides = {1, 2}}, {n, 4, 7, 6},
             {6, 2, 3, 2}, "reshaped");
  check_conv({.pads = {3, 3, 3, 3}, .strides = {2, 2}}, {n, 3, 23, 19}, {37, 3, 7, 7}, "reshaped");
  check_conv({.pads = {1, 1, 1, 1}}, {1, 70, 3, 5}, {301, 70, 3, 3}, "reshaped");
  check_conv({.dilations = {3}, .pads = {4, 9}}, {n, 5, 9}, {4, 5, 3}, "reshaped");
  check_conv({.group = 3}, {n, 3, 5, 5}, {6, 1, 3, 3}, "reshaped");
  check_conv({.pads = {1, 0, 1, 0, 1, 1}}, {n, 2, 3, 4, 5}, {3, 2, 2, 2, 2}, "reshaped");
}

TEST_CASE("few channels in a group are convolved directly") {
  for (const std::int64_t filters : {16, 17, 24, 29, 32})
    check_conv({.pads = {1, 1, 2, 0}, .strides = {2, 2}}, {open_size(), 3, 9, 37}, {filters, 3, 3, 3},
               "direct");
  check_conv({.dilations = {2, 2}, .group = 3, .pads = {2, 2, 2, 2}}, {open_size(), 15, 5, 19}, {48, 5, 3, 2},
             "direct");
  check_conv({.group = 3, .pads = {1, 1}}, {2, 24, 21}, {24, 8, 3}, "Conv");
  check_conv({.group = 3, .pads = {1, 1}}, {2, 3, 21}, {72, 1, 3}, "Conv");
}

TEST_CASE("depthwise convolutions of any number of channels") {
  for (const std::int64_t c : {3, 8, 21, 50}) {
    check_conv({.group = c, .pads = {1, 1, 1, 1}}, {open_size(), c, 9, 23}, {c, 1, 3, 3}, "depthwise");
    check_conv({.dilations = {2, 3}, .group = c, .pads = {5, 7, 0, 2}, .strides = {2, 3}}, {2, c, 6, 41},
               {c, 1, 2, 5}, "depthwise");
    check_conv({.group = c, .pads = {3, 3, 3, 3}}, {1, c, 2, 3}, {c, 1, 7, 7}, "depthwise");
    check_conv({.auto_pad = op::AutoPad::same_lower, .group = c}, {open_size(), c, 9}, {c, 1, 4},
               "depthwise");
  }
}

TEST_CASE("Winograd's method on ragged tiles and channels") {
  for (const Extents& pads : std::vector<Extents>{{1, 1, 1, 1}, {0, 2, 3, 0}}) {
    for (const Shape& input : {Shape{open_size(), 17, 14, 19}, Shape{1, 17, 61, 45}}) {
      Sketch g(f32(input));
      const Node y = g.call(op::Conv{.pads = pads}, g.x, file_weights({21, 17, 3, 3}), file_weights({21}));
      g.end(g.call<op::Relu>(g.call<op::Add>(y, g.parameter("residual", y.type()))));
      check_against_plain(g, "winograd", 3e-5);
      Profile profile;
      Session(g, {.winograd = false}).run(testing::seeded_inputs(g), profile);
      CHECK(kernels_in(profile).find("winograd") == std::string::npos);
    }
  }
}

TEST_CASE("a NaN that would spoil Winograd's tiles reaches only its windows, and nothing is allocated") {
  Sketch g(f32({1, 17, 18, 18}));
  g.end(g.call<op::Relu>(g.call(op::Conv{}, g.x, file_weights({21, 17, 3, 3}))));
  std::vector<float> image(std::size_t{17} * 18 * 18, 1);
  image[std::size_t{5} * 18 + 6] = NAN;
  const std::array inputs{Tensor::of({1, 17, 18, 18}, image)};
  for (const auto set : {gemm::InstructionSet::portable, gemm::InstructionSet::neon,
                         gemm::InstructionSet::avx2, gemm::InstructionSet::avx512}) {
    if (!is_supported(set)) continue;
    const Session session(g, {{.instruction_set = set, .threads = three_tasks()}});
    const std::vector<float> result = session.run(inputs)[0].to_vector<float>();
    CHECK(std::count_if(result.begin(), result.end(), [](float x) { return std::isnan(x); }) == 21 * 9);
    check_steady_run(session, inputs);
  }
}

TEST_CASE("transposed convolutions") {
  const auto check = [](const AnyOp& op, const Shape& input, const Extents& weights, std::int64_t filters) {
    Sketch g(f32(input));
    const std::array<Node, 3> operands{g.x, g.constant(file_weights(weights)),
                                       g.constant(file_weights({filters}))};
    check_against_plain(g.end(g.call_erased(op.info(), op.erased(), operands)), "overlap-add");
  };
  const Dim n = open_size();
  check(op::ConvTranspose{.output_padding = {1, 0}, .pads = {1, 2, 0, 1}, .strides = {2, 3}}, {n, 5, 14, 13},
        {5, 11, 3, 4}, 11);
  check(op::ConvTranspose{.dilations = {2}, .output_shape = {19}, .strides = {3}}, {n, 4, 6}, {4, 3, 3}, 3);
  check(op::ChannelsLastConvTranspose{.auto_pad = op::AutoPad::same_upper, .strides = {2, 2}}, {n, 4, 5, 6},
        {9, 3, 3, 6}, 9);
}

TEST_CASE("pools") {
  for (const std::int64_t c : {1, 19, 40}) {
    for (const bool flag : {false, true}) {
      Sketch g(f32({open_size(), c, 10, 27}));
      g.outputs({g.call(op::MaxPool{.ceil_mode = flag,
                                    .dilations = {1, 2},
                                    .kernel_shape = {3, 2},
                                    .pads = {1, 1, 0, 1},
                                    .strides = {2, 2}},
                        g.x),
                 g.call(op::AveragePool{.ceil_mode = true,
                                        .count_include_pad = flag,
                                        .kernel_shape = {3, 4},
                                        .pads = {1, 2, 1, 0},
                                        .strides = {2, 3}},
                        g.x),
                 g.call<op::GlobalAveragePool>(g.x)});
      check_against_plain(g, "pool");
    }
  }
}

TEST_CASE("channels-last layers need no Transpose") {
  Sketch g(f32({open_size(), 9, 11, 6}));
  Node y =
      g.call(op::ChannelsLastConv{.auto_pad = op::AutoPad::same_upper}, g.x, file_weights({10, 3, 2, 6}));
  y = g.call(op::ChannelsLastDepthwiseConv{.strides = {2, 1}}, y, file_weights({1, 3, 3, 10}),
             file_weights({10}));
  y = g.call(op::ChannelsLastDepthwiseConv{}, y, file_weights({1, 1, 2, 20}));
  y = g.call(op::ChannelsLastAveragePool{.auto_pad = op::AutoPad::same_upper, .kernel_shape = {2, 3}}, y);
  y = g.call(op::ChannelsLastMaxPool{.kernel_shape = {2, 2}}, y);
  CHECK(check_against_plain(g.end(g.call<op::FullyConnected>(y, file_weights({5, 420}), file_weights({5}))),
                            "depthwise")
            .size() == 6);
}

TEST_CASE("a network keeps its channels last from end to end") {
  Sketch g(f32({open_size(), 6, 9, 7}));
  const Node stem = g.call<op::HardSwish>(
      g.call<op::BatchNormalization>(same_conv(g, g.x, 12, 3), file_weights({12}), file_weights({12}),
                                     file_weights({12}), file_weights({12}, 0.5F, 1)));
  const Node gate = g.call<op::Sigmoid>(same_conv(g, g.call<op::GlobalAveragePool>(stem), 12, 1));
  const Node residual =
      g.call<op::Relu>(g.call<op::Add>(stem, same_conv(g, g.call<op::Mul>(gate, stem), 12, 1)));
  const Node halves = g.call(op::Split{1, 2}, residual);
  const Node joined =
      g.call(op::Concat{1}, g.element(halves, 1), same_conv(g, g.element(halves, 0), 6, 3, 6));
  const Node cut = g.call<op::Reshape>(joined, integer_list({0, 2, 6, 9, 7}));
  const Node shuffled =
      g.call<op::Reshape>(g.call(op::Transpose{{0, 2, 1, 3, 4}}, cut), integer_list({0, 12, 9, 7}));
  const Node slice = g.call<op::Slice>(shuffled, integer_list({1, 0}), integer_list({11, 9}),
                                       integer_list({1, 2}), integer_list({1, 2}));
  g.end(g.call(op::ReduceMean{.keepdims = false}, g.call<op::PRelu>(slice, file_weights({10, 1, 1})),
               integer_list({2, 3})));
  const Profile profile = check_against_plain(g, "Conv+Add+Relu", 1e-5, {1, 7});
  CHECK(std::count_if(profile.begin(), profile.end(),
                      [](const auto& entry) { return entry.operation == "Transpose"; }) == 1);
}

TEST_CASE("Resize and Pad, with the channels first or last") {
  using enum op::CoordinateMode;
  for (const op::ResizeMode mode : {op::ResizeMode::nearest, op::ResizeMode::linear}) {
    for (const op::CoordinateMode coordinates : {half_pixel, align_corners, asymmetric}) {
      Sketch g(f32({2, 3, 9, 7}));
      std::vector<Output> outputs;
      for (const Node x : {Node(g.x), same_conv(g, g.x, 11, 1)}) {
        outputs.emplace_back(
            g.call(op::Resize{mode, coordinates}, x, Node(), Tensor::list<float>({1, 1, 2, 3})));
        outputs.emplace_back(
            g.call(op::Resize{mode, coordinates}, x, Node(), Node(), integer_list({2, 4, 4, 18})));
        outputs.emplace_back(g.call<op::Pad>(x, integer_list({0, 1, 2, 0, 0, 0, 1, 3})));
      }
      outputs.emplace_back(
          g.call(op::Upsample{mode}, same_conv(g, g.x, 5, 1), Tensor::list<float>({1, 1, 1.5F, 2})));
      g.outputs(outputs);
      check_against_plain(g, "resize");
    }
  }
}

TEST_CASE("8-bit elementwise calls give the evaluators' levels") {
  const Quantization levels{{0.05F}, {-7}};
  Sketch g(Type(ElementType::i8, {2, 33, 19}).quantized({{0.03F}, {5}}));
  const Node sum = g.call(op::Quantized{op::Sub(), ElementType::i8, levels}, g.x,
                          quantized_constant<std::int8_t>(g, {19}, levels));
  const Node active = g.call(op::Quantized{op::HardSwish(), ElementType::i8, levels}, sum);
  check_against_plain(g.end(g.call(op::Quantize{ElementType::u8, {{0.02F}, {30}}}, active)), "table 8-bit",
                      0);
}

TEST_CASE("a value that is needed only for its sizes is not computed") {
  Sketch g(f32({open_size(), 3}));
  const Node sizes = g.call<op::Shape>(g.call(op::Concat{0}, g.x, g.x));
  CHECK(check_against_plain(g.end(g.call<op::Expand>(g.parameter("row", f32({3})), sizes)), "copy").size() ==
        1);
}

TEST_CASE("a residual that is needed later is not overwritten") {
  Sketch g(f32({1, 8, 20, 20}));
  const Node kept = same_conv(g, g.x, 8, 1);
  const Node first = g.call<op::Add>(same_conv(g, g.call<op::Tanh>(kept), 8, 1), kept);
  const Node own_input = g.call<op::Add>(same_conv(g, first, 8, 3), first);
  check_against_plain(g.end(g.call<op::Add>(same_conv(g, own_input, 8, 1), kept)), "Conv+Add");
}

TEST_CASE_TEMPLATE("8-bit layers give the evaluators' levels", T, std::int8_t, std::uint8_t) {
  const Dim n = open_size();
  constexpr op::AutoPad same = op::AutoPad::same_upper;
  check_quantized<T>(op::ChannelsLastConv{}, {n, 5, 7, 19}, {21, 1, 1, 19}, 0, "8-bit");
  check_quantized<T>(op::ChannelsLastConv{.auto_pad = same, .strides = {2, 1}}, {n, 9, 8, 3}, {5, 3, 3, 3}, 0,
                     "8-bit");
  check_quantized<T>(op::ChannelsLastDepthwiseConv{.auto_pad = same}, {n, 4, 5, 3}, {1, 2, 2, 6}, 3, "8-bit");
  for (const std::int64_t c : {3, 21, 259})
    check_quantized<T>(op::ChannelsLastDepthwiseConv{.auto_pad = same, .strides = {1, 2}}, {n, 6, 7, c},
                       {1, 3, 3, c}, 3, "depthwise 8-bit");
  check_quantized<T>(op::FullyConnected{}, {n, 2, 5}, {13, 10}, 0, "8-bit");
}
