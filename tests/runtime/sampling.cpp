#include "runtime/support.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("sines and cosines are stages") {
  Sketch g(f32({open_size(), 37}));
  check_against_plain(g.end(g.call<op::Cos>(g.call<op::Mul>(g.call<op::Sin>(g.x), 3))), "Sin+Mul+Cos", 2e-6);
}

TEST_CASE("Fourier transforms of lengths with small factors") {
  Sketch g(f32({open_size(), 120, 1}));
  const Node spectrum = g.call(op::DFT{.onesided = true}, g.x);
  check_all(g,
            {spectrum, g.call(op::DFT{.inverse = true, .onesided = true}, spectrum),
             g.call(op::STFT{}, g.x, Tensor::scalar(std::int64_t{2}), file_weights({28}))},
            "fourier", 2e-6);
}

TEST_CASE("images are sampled at places and in regions") {
  Sketch g(f32({2, 70, 6, 7}));
  const Node grid = g.parameter("grid", f32({2, open_size(), 29, 2}));
  check_all(
      g,
      {g.call(op::GridSample{}, g.x, grid), g.call(op::RoiAlign{.output_height = 9, .output_width = 8}, g.x,
                                                   file_weights({3, 4}, 9, 3), integer_list({1, 0, 1}))},
      "sampling", 2e-6);
}

TEST_CASE("the top elements are found and scattered") {
  Sketch g(f32({open_size(), 900, 3}));
  const Node top = g.call(op::TopK{.axis = 1}, g.x, integer_list({7}));
  const Node negated = g.call<op::Neg>(g.element(top, 0));
  check_against_plain(g.end(g.call(op::ScatterElements{1}, g.x, g.element(top, 1), negated)), "ranking", 0,
                      {1, 7});
}
