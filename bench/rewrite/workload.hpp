#pragma once

// The graphs that every framework rewrites, in a form that belongs to none of them.

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <vector>

namespace workload {

enum class Kind : std::uint8_t {
  input,
  number,
  add,
  sub,
  mul,
  div,
  pow,
  neg,
  relu,
  erf,
  exp,
  log,
  sqrt,
  sigmoid,
  tanh,
  clip,
  mean
};

struct Step {
  Kind kind{};
  /// Earlier steps, or -1.
  std::array<int, 3> operands{-1, -1, -1};
  float value = 0;
};

/// A chain of blocks over one f32[1,8,32] input. The last step is the output.
struct Graph {
  std::vector<Step> steps;
  std::size_t calls = 0;
};

/// What one rewrite of a graph to its fixpoint took and left.
struct Outcome {
  double seconds = 0;
  std::size_t calls_left = 0;
};

double seconds_of(const auto& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

class Maker {
 public:
  /// One block in `period` holds what each of the ten rules looks for. The others hold a near miss for each.
  static Graph make(std::size_t calls, std::size_t period) {
    Maker maker;
    int x = maker.input_;
    for (std::size_t block = 0; maker.graph_.calls < calls; ++block) x = maker.block(x, block % period == 0);
    return maker.graph_;
  }

 private:
  using enum Kind;

  int leaf(Kind kind, float value) {
    graph_.steps.push_back({.kind = kind, .value = value});
    return static_cast<int>(graph_.steps.size()) - 1;
  }

  int call(Kind kind, int a, int b = -1, int c = -1) {
    graph_.steps.push_back({kind, {a, b, c}});
    ++graph_.calls;
    return static_cast<int>(graph_.steps.size()) - 1;
  }

  int block(int x, bool hits) {
    const auto or_other = [&](int constant) { return hits ? constant : other_; };
    const auto or_tanh = [&](Kind kind) { return hits ? kind : tanh; };
    x = call(mul, x, or_other(one_));
    x = call(add, or_other(zero_), x);
    x = call(neg, call(or_tanh(neg), x));
    x = call(relu, call(or_tanh(relu), x));
    x = call(add, x, call(or_tanh(neg), call(tanh, x)));
    x = call(mul, call(mul, x, call(add, call(erf, call(div, x, or_other(root_two_))), one_)), half_);
    x = call(div, call(mul, call(clip, call(add, x, or_other(three_)), zero_, six_), x), six_);
    x = call(mul, x, call(or_tanh(sigmoid), x));
    x = call(log, call(add, call(exp, x), or_other(one_)));
    const int centred = call(sub, x, call(mean, x));
    return call(div, centred,
                call(sqrt, call(add, call(mean, call(pow, centred, or_other(two_))), epsilon_)));
  }

  Graph graph_;
  int input_ = leaf(input, 0);
  int zero_ = leaf(number, 0);
  int half_ = leaf(number, 0.5F);
  int one_ = leaf(number, 1);
  int two_ = leaf(number, 2);
  int three_ = leaf(number, 3);
  int six_ = leaf(number, 6);
  int root_two_ = leaf(number, std::numbers::sqrt2_v<float>);
  int epsilon_ = leaf(number, 1e-5F);
  int other_ = leaf(number, 7);
};

Outcome rewrite_with_graft(const Graph& graph);
Outcome rewrite_with_mlir(const Graph& graph);
Outcome rewrite_with_openvino(const Graph& graph);

}  // namespace workload
