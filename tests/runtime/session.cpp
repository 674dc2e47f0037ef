#include <graft/runtime.hpp>
#include <graft/testing/equivalence.hpp>
#include <thread>

#include "support/errors.hpp"
#include "support/graphs.hpp"

using namespace graft;
using namespace graft::test;

namespace {

/// Misaligned, as in a mapped file.
Tensor file_weights(const Extents& extents) {
  const auto storage = std::make_shared<std::vector<std::byte>>(element_count(extents) * sizeof(float) + 1);
  for (std::size_t i = 0; i < element_count(extents); ++i) {
    const float value = std::sin(static_cast<float>(i * i + extents.size()));
    std::memcpy(&(*storage)[1 + i * sizeof value], &value, sizeof value);
  }
  return Tensor::share(ElementType::f32, extents, std::span(*storage).subspan(1), storage);
}

/// The last call runs on a GEMM kernel, and agrees with the plain evaluators at each size of the dynamic
/// axes.
void check_against_plain(const Model& model) {
  const Session session(model);
  for (const std::int64_t size : {0, 1, 7, 33}) {
    CAPTURE(size);
    const std::vector<Tensor> inputs = testing::seeded_inputs(model, {.size = size});
    const Tensor expected = interpret(model, inputs, standard_evaluators())[0];
    CHECK(testing::relative_difference(expected, session.run(inputs)[0]) < 1e-5);
  }
  CHECK(session.model().graph().outputs()[0].kernel_info()->name ==
        has(std::string(to_string(gemm::Engine<float>().instruction_set())).c_str()));
}

/// Once as a constant, and once as an input.
void check_with_weights(const Shape& input, const Extents& extents,
                        const std::function<Node(Sketch&, Node)>& make) {
  for (const bool is_constant : {true, false}) {
    CAPTURE(is_constant);
    CAPTURE(to_string(input));
    Sketch g(f32(input));
    check_against_plain(g.end(make(
        g, is_constant ? Node(g.constant(file_weights(extents))) : g.parameter("w", f32(Shape(extents))))));
  }
}

Dim batch() { return Dim::symbol("n"); }

}  // namespace

TEST_CASE("MatMul of every rank and broadcast") {
  const std::vector<std::pair<Shape, Extents>> cases{{{batch(), 19}, {19, 21}},
                                                     {{2, batch(), 19}, {19, 5}},
                                                     {{19}, {19, 21}},
                                                     {{batch(), 19}, {19}},
                                                     {{19}, {3, 19, 2}},
                                                     {{batch(), 0}, {0, 3}},
                                                     {{3, batch(), 5}, {3, 5, 9}},
                                                     {{batch(), 5}, {2, 3, 5, 9}},
                                                     {{batch(), 1, 4, 5}, {3, 5, 9}},
                                                     {{2, 3, batch(), 5}, {2, 1, 5, 9}}};
  for (const auto& [a, b] : cases)
    check_with_weights(a, b, [](Sketch& g, Node w) { return g.call<op::MatMul>(g.x, w); });
}

TEST_CASE("Gemm with every transposition and addend") {
  for (const int form : {0, 1, 2, 3}) {
    const op::Gemm gemm{0.5F, form == 3 ? -2.0F : 1.0F, (form & 1) != 0, (form & 2) != 0};
    for (const Extents& addend : std::vector<Extents>{{}, {17}, {6, 1}, {6, 17}}) {
      check_with_weights(gemm.trans_a ? Shape{9, 6} : Shape{6, 9},
                         gemm.trans_b ? Extents{17, 9} : Extents{9, 17},
                         [&](Sketch& g, Node w) { return g.call(gemm, g.x, w, file_weights(addend)); });
    }
  }
}

TEST_CASE("Conv with groups, strides, dilation and padding, in one to three dimensions") {
  const auto check = [](const op::Conv& conv, const Shape& input, const Extents& weights) {
    check_with_weights(input, weights,
                       [&](Sketch& g, Node w) { return g.call(conv, g.x, w, file_weights({weights[0]})); });
  };
  check({}, {batch(), 5, 4, 3}, {7, 5, 1, 1});
  check({.strides = {2, 2}}, {batch(), 5, 4, 3}, {7, 5, 1, 1});
  check({.pads = {1, 0, 0, 0}}, {batch(), 5, 4, 3}, {7, 5, 1, 1});
  check({.dilations = {2, 1}, .group = 2, .pads = {1, 2, 0, 1}, .strides = {1, 2}}, {batch(), 4, 7, 6},
        {6, 2, 3, 2});
  check({.auto_pad = op::AutoPad::same_lower, .group = 4}, {batch(), 4, 9}, {4, 1, 4});
  check({}, {batch(), 2, 3, 4, 5}, {3, 2, 2, 2, 2});
}

TEST_CASE("kernel info and the profile name each kernel, and a flagged node runs on the plain evaluator") {
  Sketch g(f32({64, 64}));
  const Node flagged = g.call<op::MatMul>(g.x, file_weights({64, 64}));
  SUBCASE("interpret") { flagged.set_interpret(true); }
  SUBCASE("internal type") { flagged.set_interpret_internal_type(true); }
  g.end(g.call<op::MatMul>(g.call<op::Add>(flagged, file_weights({64})), file_weights({64, 32})));
  const Session session(g, {.gemm = {.instruction_set = gemm::InstructionSet::portable}});
  Profile profile;
  session.run(testing::seeded_inputs(g), profile);
  REQUIRE(profile.size() == 2);
  CHECK(profile[0].kernel == "plain");
  CHECK(profile[1].kernel == has("portable reshaped"));
  CHECK(profile[1].flops == 2 * 64 * 64 * 32);
  for (const ProfileEntry& entry : profile) CHECK(entry.node.kernel_info()->name == entry.kernel);
  CHECK(flagged.kernel_info() == nullptr);
}

TEST_CASE("an interpreted node's stand-in runs in its place") {
  Sketch g(f32({2}));
  const Node vendor = g.call(op::Opaque{"vendor", "Flip", f32({2}), ""}, g.x);
  vendor.set_name("flip");
  vendor.set_interpreted_node(g.call<op::Neg>(g.x));
  g.end(vendor);
  CHECK(error_of([&] { Session{g}; }) ==
        "vendor.Flip 'flip': there is no evaluator for operator 'vendor.Flip'");
  vendor.set_interpret(true);
  const Session session(g);
  CHECK(session.run({Tensor::list<float>({1, -2})})[0] == Tensor::list<float>({-1, 2}));
  CHECK(error_of([&] { session.run(std::array{Tensor::list<float>({1})}); }) == has("input 'x'"));
}

TEST_CASE("a session outlives its model, and threads may share it") {
  const auto make = [] {
    Sketch g(f32({batch(), 40}));
    return Session(g.end(g.call<op::Relu>(g.call<op::MatMul>(g.x, file_weights({40, 50})))));
  };
  const Session session = make();
  const std::vector<Tensor> inputs = testing::seeded_inputs(session.model(), {.size = 30});
  std::array<Tensor, 3> results;
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (Tensor& result : results) threads.emplace_back([&] { result = session.run(inputs)[0]; });
  }
  for (const Tensor& result : results) CHECK(result == session.run(inputs)[0]);
}
