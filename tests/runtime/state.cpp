#include "runtime/caches.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("a state gives what feeding the caches back does, wherever they lie") {
  for (const Cache kind : {Cache::private_to_attention, Cache::read_again, Cache::after_unknown_size}) {
    const Model model =
        cached_attention(kind, {.is_causal = true, .left_window_size = kind == Cache::read_again ? -1 : 40});
    const Session session(model, {{.threads = three_tasks()}});
    State state = session.state();
    CHECK(!state["past_key_values.0.key"]);
    FedBack plain{model};
    int seed = 0;
    for (const std::int64_t count : {5, 1, 1, 0, 2, 1, 116, 1, 1, 1, 1, 3}) {  // past its first room
      CAPTURE(count);
      plain.check_step(session, state, new_tokens(count, ++seed));
    }
  }
}

TEST_CASE("sequences share a Session, and a copy of one goes its own way") {
  const Model model = cached_attention();
  const Session session(model);
  State first = session.state(), second = session.state();
  FedBack plain_first{model}, plain_second{model};
  plain_first.check_step(session, first, new_tokens(3, 0));
  plain_second.check_step(session, second, new_tokens(7, 1));
  State fork = first;
  FedBack plain_fork = plain_first;
  for (int step = 0; step < 3; ++step) {
    plain_first.check_step(session, first, new_tokens(1, step));
    plain_second.check_step(session, second, new_tokens(1, step + 10));
    plain_fork.check_step(session, fork, new_tokens(1, step + 20));
  }
  second.reset();
  FedBack{model}.check_step(session, second, new_tokens(2, 4));
  session.run({new_tokens(0, 0), plain_first.values[1], plain_first.values[2]}, second);
  plain_first.check_step(session, second, new_tokens(1, 5));
  second.reset();
  CHECK(session.run({new_tokens(1, 0, 3)}, second)[0].extents() == Extents{3, 1, 32});
}

#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
TEST_CASE("a token asks for no memory that grows with the cache") {
  const Session session(cached_attention());
  State state = session.state();
  state.reserve(600);
  session.run({new_tokens(500, 0)}, state);
  const std::array inputs{new_tokens(1, 1).aligned()};
  std::array<float, 64> y{};
  const std::array<std::span<std::byte>, 3> outputs{std::as_writable_bytes(std::span(y))};
  session.run_into(inputs, outputs, state);
  const std::size_t before = allocated_bytes;
  constexpr std::size_t tokens = 64;
  for (std::size_t token = 0; token < tokens; ++token) session.run_into(inputs, outputs, state);
  const std::size_t asked = (allocated_bytes - before) / tokens;
  CHECK(asked < state["past_key_values.0.key"].bytes().size() / 4);
}
#endif

TEST_CASE("any output can feed an input, and a failed run leaves the state as it was") {
  Sketch g({ElementType::i64, {1}});
  const Node total = g.parameter("total", f32({3})), unsized = g.parameter("unsized", f32({open_size()}));
  const Node row = g.call<op::Reshape>(
      g.call<op::Gather>(Tensor::of<float>({2, 3}, {1, 2, 3, 10, 20, 30}), g.x), ints({3}));
  g.outputs({{g.call<op::Add>(total, row), "sum"}, {g.call<op::Neg>(unsized), "negated"}, {g.x, "same"}});
  const Session session(g);
  const Tensor one = Tensor::list<float>({1});
  State state = session.state({{"sum", "total"}});
  session.run({ints({0}), {}, one}, state);
  CHECK(error_of([&] { session.run({ints({2}), {}, one}, state); }) == has("out of range"));
  CHECK(error_of([&] { session.run({ints({2}), Tensor::list<float>({7, 7, 7}), one}, state); }) ==
        has("out of range"));
  CHECK(error_of([&] { session.run({ints({0}), one, one}, state); }) ==
        has("input 'total': expected f32[3]"));
  CHECK(session.run({ints({1}), {}, one}, state)[1] == Tensor::list<float>({-1}));
  CHECK(state["total"] == Tensor::list<float>({11, 22, 33}));

  CHECK(error_of([&] { state["x"]; }) == "the state has no input 'x'");
  CHECK(error_of([&] { session.state(); }) == has("name the links"));
  CHECK(error_of([&] { session.state({{"sun", "total"}}); }) == has("there is no output 'sun'"));
  CHECK(error_of([&] { session.state({{"sum", "tota"}}); }) == "there is no input 'tota'");
  CHECK(error_of([&] { session.state({{"same", "total"}}); }) == has("cannot feed input 'total'"));
  CHECK(error_of([&] { session.state({{"sum", "total"}, {"negated", "total"}}); }) == has("linked twice"));
  CHECK(error_of([&] { Session(g).run({}, state); }) == "the state is another Session's");
  State open = session.state({{"negated", "unsized"}, {"sum", "total"}});
  CHECK(error_of([&] { session.run({ints({0})}, open); }) ==
        has("input 'unsized': its first value must be given"));
}

TEST_CASE("a merged decoder keeps what its first step gave for the encoder") {
  Sketch g(f32({open_size(), 2}));
  const Node past = g.parameter("past_key_values.0.encoder.key", f32({Dim::symbol("m"), 2}));
  const Node uses_cache = g.parameter("use_cache_branch", {ElementType::boolean, {1}});
  const Body later =
      g.body([&](Builder& b) { b.outputs({b.call<op::Neg>(past), b.constant(file_weights({0, 2}))}); });
  const Body first = g.body([&](Builder& b) { b.outputs({g.x, b.call<op::Add>(g.x, g.x)}); });
  const Node tuple = g.call<op::If>(uses_cache, later, first);
  g.outputs({{g.element(tuple, 0), "y"}, {g.element(tuple, 1), "present.0.encoder.key"}});
  const Session session(g);
  State state = session.state();
  const Tensor x = Tensor::of<float>({1, 2}, {1, 2});
  for (const bool is_later : {false, true, true}) {
    const Tensor y =
        session.run({x, {}, Tensor::filled(ElementType::boolean, {1}, is_later ? 1 : 0)}, state)[0];
    CHECK(y == (is_later ? Tensor::of<float>({1, 2}, {-2, -4}) : x));
  }
}
