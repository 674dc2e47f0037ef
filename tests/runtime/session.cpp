#include <thread>

#include "runtime/support.hpp"

using namespace graft;
using namespace graft::test;

namespace {

/// A convolution, a pool, attention and a dense layer.
Model small_network() {
  Sketch g(f32({open_size(), 16, 16, 16}));
  Node y = g.call<op::Relu>(g.call(op::Conv{.pads = {1, 1, 1, 1}}, g.x, file_weights({16, 16, 3, 3}, 0.1F)));
  y = g.call(op::MaxPool{.kernel_shape = {2, 2}},
             g.call(op::Conv{.strides = {2, 2}}, y, file_weights({8, 16, 3, 3}, 0.1F)));
  y = g.element(g.call<op::Attention>(y, y, y), 0);
  return std::move(
      g.end(g.call<op::Softmax>(g.call<op::MatMul>(g.call<op::Flatten>(y), file_weights({288, 5})))));
}

}  // namespace

#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
TEST_CASE("a run on known shapes into the caller's memory allocates nothing") {
  const Session session(small_network(), {{.threads = three_tasks()}});
  const std::array inputs{testing::seeded_inputs(session.model(), {.size = 2}),
                          testing::seeded_inputs(session.model())};
  const std::array expected{session.run(inputs[0])[0], session.run(inputs[1])[0]};
  REQUIRE(allocations > 0);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    std::vector<float> result(expected[i].size());
    const std::size_t before = allocations;
    session.run_into(inputs[i], std::array{std::as_writable_bytes(std::span(result))});
    const std::size_t after = allocations;
    CHECK(after == before);
    CHECK(result == expected[i].to_vector<float>());
  }
}
#endif

TEST_CASE("a misaligned input is copied to memory that is kept") {
  Sketch g(f32({40}));
  check_steady_run(Session(g.end(g.call<op::Tanh>(g.x))), std::array{file_weights({40})});
}

TEST_CASE("the caller's memory must fit the outputs") {
  Sketch g(f32({2}));
  const Session session(g.end(g.x));
  const std::array inputs{Tensor::list<float>({1, 2})};
  std::array<float, 3> room{};
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(room));
  CHECK(error_of([&] { session.run_into(inputs, std::array{bytes}); }) ==
        "output 'y': f32[2] does not fit 12 bytes");
  CHECK(error_of([&] { session.run_into(inputs, std::array{bytes.subspan(1, 8)}); }) == has("misaligned"));
  CHECK(error_of([&] { session.run_into(inputs, {}); }) == "0 outputs were given, but the model has 1");
  session.run_into(inputs, std::array{bytes.first(8)});
  CHECK(room == std::array<float, 3>{1, 2, 0});
}

TEST_CASE("sizes that depend on values still get the kernels, call by call") {
  Sketch g(f32({40, 30}));
  const Node rows = g.call(op::Compress{0}, g.x, g.parameter("keep", {ElementType::boolean, {40}}));
  g.end(g.call<op::Gelu>(g.call<op::MatMul>(rows, file_weights({30, 9}))));
  const std::vector<Tensor> inputs = testing::seeded_inputs(g);
  Profile profile;
  const Tensor result = Session(g).run(inputs, profile)[0];
  CHECK(testing::relative_difference(interpret(g, inputs, standard_evaluators())[0], result) < 1e-5);
  REQUIRE(profile.size() == 2);
  CHECK(profile[1].operation == "MatMul+Gelu");
  CHECK(profile[1].kernel == has("reshaped"));
}

TEST_CASE("faults in a run name the call, and leave the session usable") {
  Sketch g({ElementType::i64, {open_size()}});
  const Node rows = g.call<op::Gather>(file_weights({4, 3}), g.x);
  rows.set_name("rows");
  const Session session(g.end(g.call<op::Reshape>(rows, integer_list({-1, 6}))));
  CHECK(error_of([&] { session.run({integer_list({1, 4})}); }) ==
        "Gather 'rows': index 4 is out of range for an axis of 4");
  CHECK(error_of([&] { session.run({integer_list({1})}); }) == has("Reshape"));
  CHECK(session.run({integer_list({1, 3})})[0].extents() == Extents{1, 6});
}

TEST_CASE("a kernel is not run on operands that are not what the file declared") {
  Sketch g(f32({Dim(), 3}));
  const Type declared = f32({4, 3});
  const op::Hardmax any_plain_call;
  const Node lying =
      g.call_erased(op_info<op::Hardmax>, &any_plain_call, std::array<Node, 1>{g.x}, &declared);
  const Node product = g.call<op::MatMul>(g.parameter("a", f32({4, 5})), file_weights({5, 3}));
  const Session session(g.end(g.call<op::Add>(product, lying)));
  CHECK(error_of([&] { session.run({file_weights({2, 3}), file_weights({4, 5})}); }) == has("differ"));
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

TEST_CASE("a session outlives its model, and threads may share it while shapes change") {
  const Session session(small_network(), {{.threads = {3}}});
  const auto run = [](const Session& on, std::int64_t size) {
    return on.run(testing::seeded_inputs(on.model(), {.size = size}))[0];
  };
  constexpr std::int64_t sizes = 20;  // more than it keeps plans for
  std::array<std::array<Tensor, sizes>, 3> results;
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (auto& own : results) {
      threads.emplace_back([&] {
        for (std::int64_t size = 0; size < sizes; ++size) own[size] = run(session, size);
      });
    }
  }
  const Session fresh(small_network(), {{.threads = three_tasks()}});
  for (std::int64_t size = 0; size < sizes; ++size) {
    for (const auto& own : results) CHECK(own[size] == run(fresh, size));
  }
}

TEST_CASE("one Session serves inputs whose axes of one name agree, and those where they differ") {
  const Dim n = open_size(), m = Dim::symbol("m");
  Sketch g(f32({n, m}));
  const Node other = g.parameter("other", f32({n, m}));
  g.end(g.call<op::Expand>(g.call<op::Neg>(g.x), g.call<op::Shape>(other)));
  const Session session(g);
  for (const Extents& sizes : std::vector<Extents>{{2, 3}, {1, 3}, {2, 3}, {2, 1}, {1, 3}}) {
    const std::array inputs{Tensor::filled(ElementType::f32, sizes, 1),
                            Tensor::filled(ElementType::f32, {2, 3}, 0)};
    CHECK(session.run(inputs)[0] == Tensor::filled(ElementType::f32, {2, 3}, -1));
    check_steady_run(session, inputs);
  }
}

#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
TEST_CASE("layers that share their weights share the packed ones") {
  const Tensor weights = file_weights({256, 256}, 0.05F);
  Sketch g(f32({2, 256}));
  Node y = g.x;
  const Node shared = g.constant(weights);
  for (int layer = 0; layer < 12; ++layer) y = g.call<op::Tanh>(g.call<op::MatMul>(y, shared));
  const std::size_t before = allocated_bytes;
  const Session session(g.end(y));
  CHECK(allocated_bytes - before < 6 * weights.bytes().size());
  check_against_plain(g, "MatMul+Tanh", 1e-4);
}
#endif

TEST_CASE("a sum of a value and a layer on it is fused, though their length depends on values") {
  Sketch g(f32({1, 20, 300}));
  const Node kept = g.call(op::Compress{2}, g.x, g.parameter("keep", {ElementType::boolean, {300}}));
  const op::Conv same{.pads = {1, 1}};
  const Node first = g.call(same, kept, file_weights({20, 20, 3}, 0.1F));
  g.end(g.call<op::Add>(first, g.call(same, g.call<op::Tanh>(first), file_weights({20, 20, 3}, 0.2F))));
  const std::vector<Tensor> inputs = testing::seeded_inputs(g);
  Profile profile;
  const Tensor result = Session(g).run(inputs, profile)[0];
  CHECK(testing::relative_difference(interpret(g, inputs, standard_evaluators())[0], result) < 1e-5);
  CHECK(kernels_in(profile) == has("Conv+Add"));
}
