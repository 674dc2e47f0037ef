// Multiplies matrices of floats and of bytes on the CPU.

#include <cstdio>
#include <graft/gemm.hpp>
#include <vector>

using namespace graft::gemm;

constexpr Index m = 24, n = 32, k = 16;

bool multiplies() {
  const std::vector<float> a(m * k, 0.5F), b(k * n, 2.0F);
  std::vector<float> c(m * n);

  multiply(Matrix{a.data(), m, k}, Matrix{b.data(), k, n}, Matrix{c.data(), m, n});  // C = A * B

  return c == std::vector<float>(m * n, k);
}

bool runs_a_dense_layer() {
  const std::vector<float> x(m * k, 0.5F), w(n * k, 2.0F), bias(n, -1.0F);
  std::vector<float> y(m * n);

  const Engine<float> engine({.threads = {4}});
  const PackedB<float> weights = engine.pack_b(Matrix{w.data(), n, k}.transposed());
  const Choice used = engine.multiply(Matrix{x.data(), m, k}, weights, Matrix{y.data(), m, n},
                                      {.column_bias = bias, .minimum = 0});
  std::puts(to_string(used).c_str());  // such as "avx2 reshaped-only-rhs 6x16"

  return y == std::vector<float>(m * n, k - 1);
}

bool runs_a_quantized_layer() {
  const std::vector<std::uint8_t> x(m * k, 133);
  const std::vector<std::int8_t> w(k * n, 4);
  std::vector<std::uint8_t> y(m * n);
  const float x_scale = 0.5F, y_scale = 1;
  const std::vector<float> w_scales(n, 0.25F);

  const Engine<std::uint8_t> engine;
  const PackedB<std::int8_t> weights = engine.pack_b(Matrix{w.data(), k, n});
  std::vector<Multiplier> multipliers(n);
  for (Index j = 0; j < n; ++j) multipliers[j] = Multiplier(x_scale * w_scales[j] / y_scale);
  engine.multiply(Matrix{x.data(), m, k}, weights, Matrix{y.data(), m, n},
                  {.a_zero_point = 131, .c_zero_point = 120, .column_multipliers = multipliers});

  // Each element of x and of w stands for 1.
  return y == std::vector<std::uint8_t>(m * n, 120 + k);
}

bool keeps_weights_in_four_bits() {
  const std::vector<float> x(m * k, 0.5F), scales(n, 2.0F);
  const std::vector<std::uint8_t> nibbles(n * k / 2, 0x99);
  std::vector<float> y(m * n);

  const Engine<float> engine;
  const PackedB<float> weights = engine.pack_b(QuantizedWeights{.data = nibbles.data(),
                                                                .rows = k,
                                                                .columns = n,
                                                                .bits = 4,
                                                                .block_size = 16,
                                                                .scales = {scales.data(), k / 16, n},
                                                                .zero_point = 8});
  engine.multiply(Matrix{x.data(), m, k}, weights, Matrix{y.data(), m, n});

  return y == std::vector<float>(m * n, k);
}

int main() {
  return multiplies() && runs_a_dense_layer() && runs_a_quantized_layer() && keeps_weights_in_four_bits() ? 0
                                                                                                          : 1;
}
