#include <graft/gemm.hpp>
#include <memory>
#include <vector>

#include "contender.hpp"

namespace {

using namespace graft::gemm;

/// Calls `multiply(engine, a, b, c)`, with B packed ahead or not.
template <class A, class B, class C>
Run product(const Problem& problem, bool packs_ahead, const auto& multiply) {
  const auto engine = std::make_shared<Engine<A>>(Options{.threads = {problem.threads}});
  const Matrix a{static_cast<const A*>(problem.a), problem.m, problem.k};
  const Matrix b{static_cast<const B*>(problem.b), problem.k, problem.n};
  const Matrix c{static_cast<C*>(problem.c), problem.m, problem.n};
  if (packs_ahead) return [=, packed = engine->pack_b(b)] { multiply(*engine, a, packed, c); };
  return [=] { multiply(*engine, a, b, c); };
}

Run requantized(const Problem& problem, bool packs_ahead) {
  std::vector<Multiplier> multipliers(problem.n);
  for (int column = 0; column < problem.n; ++column)
    multipliers[column] = Multiplier(scale_of_column(column, problem.k));
  return product<std::uint8_t, std::int8_t, std::uint8_t>(
      problem, packs_ahead, [multipliers](const auto& engine, const auto&... operands) {
        engine.multiply(
            operands...,
            {.a_zero_point = a_zero_point, .c_zero_point = c_zero_point, .column_multipliers = multipliers});
      });
}

}  // namespace

std::string describe() {
  return graft::detail::cat("graft with ", Engine<float>().instruction_set(), " kernels");
}

Run prepare(std::string_view way, const Problem& problem) {
  const bool ahead = way.ends_with("-ahead");
  const auto plainly = [](const auto& engine, const auto&... operands) { engine.multiply(operands...); };
  if (way.starts_with("f32")) return product<float, float, float>(problem, ahead, plainly);
  if (way.starts_with("f16")) return product<graft::Half, graft::Half, graft::Half>(problem, ahead, plainly);
  if (way.starts_with("requantized")) return requantized(problem, ahead);
  return product<std::uint8_t, std::int8_t, std::int32_t>(
      problem, ahead, [](const auto& engine, const auto&... operands) {
        engine.multiply_to_sums(operands..., {.a_zero_point = a_zero_point});
      });
}
