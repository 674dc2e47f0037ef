#pragma once

#include <graft/ops/activation.hpp>
#include <graft/ops/math.hpp>
#include <graft/rewrite.hpp>

namespace graft::test {

using namespace pattern;

inline constexpr auto x = any<"x">;

struct DropDoubleNeg {
  static constexpr auto pattern = call<op::Neg>(call<op::Neg>(x));
  static constexpr auto replacement = x;
};

template <class From, class To>
struct Swap {
  static constexpr auto pattern = call<From>(x);
  static constexpr auto replacement = call<To>(x);
};

struct ReluToAbs : Swap<op::Relu, op::Abs> {};
struct ReluToTanh : Swap<op::Relu, op::Tanh> {};
struct AbsToRelu : Swap<op::Abs, op::Relu> {};
struct AbsToExp : Swap<op::Abs, op::Exp> {};

/// A pass that hands every Relu to `callback(rewriter)`.
auto on_relu(const auto& callback) {
  return MatcherPass("OnRelu", call<op::Relu>(x),
                     [=](const auto& /*match*/, Rewriter& rewriter) { return callback(rewriter); });
}

}  // namespace graft::test
