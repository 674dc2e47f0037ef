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

/// A way such as "q4-32-rounded-zero-points". B is the columns' integers, then their scales, then a byte for
/// each zero point.
Run with_weights(std::string_view way, const Problem& problem) {
  const auto engine = std::make_shared<Engine<float>>(Options{.threads = {problem.threads}});
  const Index n = problem.n, k = problem.k;
  PackedB<float> b;
  if (way == "weights-f16") {
    b = engine->pack_b(Matrix{static_cast<const graft::Half*>(problem.b), k, n});
  } else if (way == "weights-bf16") {
    b = engine->pack_b(Matrix{static_cast<const graft::BFloat16*>(problem.b), k, n});
  } else {
    const int bits = way[1] - '0', block = std::stoi(std::string(way.substr(3)));
    const auto* scales =
        reinterpret_cast<const float*>(static_cast<const char*>(problem.b) + n * k * bits / 8);
    const auto* zero_points = reinterpret_cast<const std::uint8_t*>(scales + n * k / block);
    b = engine->pack_b(QuantizedWeights{
        .data = problem.b,
        .rows = k,
        .columns = n,
        .bits = bits,
        .block_size = block,
        .scales = Matrix{scales, n, k / block}.transposed(),
        .zero_point = 1 << (bits - 1),
        .zero_points =
            Matrix{way.ends_with("zero-points") ? zero_points : nullptr, n, k / block}.transposed(),
        .quantizes_a = way.find("rounded") != std::string_view::npos});
  }
  const Matrix a{static_cast<const float*>(problem.a), problem.m, k};
  return [=, c = Matrix{static_cast<float*>(problem.c), problem.m, n}] { engine->multiply(a, b, c); };
}

}  // namespace

std::string describe() {
  return graft::detail::cat("graft with ", Engine<float>().device(), ", ", Engine<graft::BFloat16>().device(),
                            " and ", Engine<std::uint8_t>().device(), " kernels");
}

Run prepare(std::string_view way, const Problem& problem) {
  const bool ahead = way.ends_with("-ahead");
  const auto plainly = [](const auto& engine, const auto&... operands) { engine.multiply(operands...); };
  if (way.starts_with("f32")) return product<float, float, float>(problem, ahead, plainly);
  if (way.starts_with("f16")) return product<graft::Half, graft::Half, graft::Half>(problem, ahead, plainly);
  if (way.starts_with("q") || way.starts_with("weights")) return with_weights(way, problem);
  if (way.starts_with("bf16")) {
    return product<graft::BFloat16, graft::BFloat16, float>(
        problem, ahead,
        [](const auto& engine, const auto&... operands) { engine.multiply_to_sums(operands...); });
  }
  if (way.starts_with("requantized")) return requantized(problem, ahead);
  return product<std::uint8_t, std::int8_t, std::int32_t>(
      problem, ahead, [](const auto& engine, const auto&... operands) {
        engine.multiply_to_sums(operands..., {.a_zero_point = a_zero_point});
      });
}
