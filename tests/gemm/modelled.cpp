// Runs the kernels for instructions that few processors have on models of those instructions.

#include <cstdio>
#include <gemm/sweep.hpp>
#include <gemm/tile_model.hpp>

namespace {

using namespace graft;

template <class T, class Set>
std::string check_set() {
  const gemm::Options options{.kernels = gemm::kernels_of<TypeList<Set>>()};
  if (gemm::Engine<T>(options).device() != Set::name) return detail::cat(Set::name, " was not chosen");
  return test::check_every_variant<T>(options);
}

#if defined(__x86_64__)
struct DotModel {
  [[gnu::noinline]] static void add(__m256i& sum, const __m256i& unsigned_bytes,
                                    const __m256i& signed_bytes) {
    std::uint32_t sums[8];
    std::uint8_t left[32];
    std::int8_t right[32];
    std::memcpy(sums, &sum, sizeof sums);
    std::memcpy(left, &unsigned_bytes, sizeof left);
    std::memcpy(right, &signed_bytes, sizeof right);
    for (int i = 0; i < 32; ++i) sums[i / 4] += left[i] * right[i];
    std::memcpy(&sum, sums, sizeof sums);
  }
};

struct ModelledAvxVnni {
  static constexpr std::string_view name = "avx-vnni-model";
  static bool is_available() { return true; }
  using Base = gemm::isa::Avx2;
  using Kernels = TypeList<gemm::detail::AvxVnniBytes<DotModel>>;
};
#endif

}  // namespace

int main() {
  std::string failure =
      check_set<std::uint8_t, test::ModelledAmx>() + check_set<BFloat16, test::ModelledAmx>();
  if (test::TileModel::is_configured) failure += "the tiles were not released";
#if defined(__x86_64__)
  if (is_supported(gemm::InstructionSet::avx2)) failure += check_set<std::uint8_t, ModelledAvxVnni>();
#endif
  std::puts(failure.empty() ? "every modelled variant matches the reference" : failure.c_str());
  return failure.empty() ? 0 : 1;
}
