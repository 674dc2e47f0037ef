// The ways to write, combine, configure, explain and check rules.

#include <cstdio>
#include <graft/eval.hpp>
#include <graft/rewrite.hpp>
#include <graft/testing.hpp>

using namespace graft;
using namespace graft::pattern;

struct SubtractNegation {
  static constexpr auto pattern = any<"x"> + call<op::Neg>(any<"y">);
  static constexpr auto replacement = any<"x"> - any<"y">;
};

struct MergeLeakyRelus {
  static constexpr auto pattern = call<op::LeakyRelu>(bind<"inner">(call<op::LeakyRelu>(any<"x">)));

  static bool rewrite(Call<op::LeakyRelu> outer, Call<op::LeakyRelu> inner, Node x, Rewriter& rewriter) {
    if (inner->alpha < 0) return rewriter.decline("the inner slope is ", inner->alpha);
    return rewriter.replace(rewriter.call(op::LeakyRelu{inner->alpha * outer->alpha}, x));
  }
};

struct JoinSiblings {
  static constexpr auto x = any<"x">;
  static constexpr auto a = constant<"a">(has_rank(2) && has_dim(1, 4));
  static constexpr auto b = constant<"b">(has_rank(2) && has_dim(1, 4));
  static constexpr auto pattern = together(call<op::MatMul>(x, a), call<op::MatMul>(x, b));

  static constexpr auto weights = call<op::Concat>(a, b).with([](Node) { return op::Concat{1}; });
  static constexpr auto halves = bind<"halves">(
      call<op::Split>(call<op::MatMul>(x, weights)).with([](Node) { return op::Split{-1, 2}; }));
  static constexpr auto replacement = together(element(halves, 0), element(halves, 1));
};

struct WrongMaths {
  static constexpr auto pattern = call<op::Relu>(call<op::Neg>(any<"x">));
  static constexpr auto replacement = call<op::Neg>(call<op::Relu>(any<"x">));
};

using Tidy = Fixpoint<GraphRewrite<SubtractNegation, MergeLeakyRelus>>;

int main() {
  Model model;
  Builder b(model.graph());
  const Node x = b.parameter("x", {ElementType::f32, {Dim::symbol("batch"), 8}});
  const Node twice = b.call<op::LeakyRelu>(b.call(op::LeakyRelu{-0.5F}, x));
  b.outputs({{b.call<op::Add>(b.call<op::Neg>(x), b.call<op::Abs>(b.call<op::Abs>(twice))), "y"}});

  const Report report = Tidy{}.run(model, PassConfig().veto([](Node root) { return root.name() == "keep"; }));

  int removed = 0;
  MatcherPass drop_abs("DropAbs", call<op::Abs>(bind<"inner">(call<op::Abs>(any<>))),
                       [&](const auto& match, Rewriter& rewriter) {
                         ++removed;
                         return rewriter.replace(get<"inner">(match));
                       });
  drop_abs.run(model);

  for (const NearMiss& miss : explain(Tidy{}, model)) std::puts(to_string(miss).c_str());

  const auto right = testing::self_check<MergeLeakyRelus>(standard_evaluators());
  const auto joined = testing::self_check<JoinSiblings>(standard_evaluators());
  const auto wrong = testing::self_check<WrongMaths>(standard_evaluators());
  std::puts(wrong.message.c_str());

  return report.total() == 1 && removed == 1 && right && joined && !wrong ? 0 : 1;
}
