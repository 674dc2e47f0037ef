// Multiplies with a table that the build has tuned and embedded. Only the tiles that it names are compiled.

#include <cstdio>
#include <graft/gemm.hpp>
#include <vector>

#if __has_include("tuned.hpp")  // a linter runs before the build has made it
#include "tuned.hpp"

using namespace graft::gemm;

static_assert(tuned.view().header().ip_type == graft::mlgo::IpType::cpu);

int main() {
  constexpr Index m = 64, n = 512, k = 256;
  const std::vector<float> a(m * k, 0.5F), b(k * n, 2.0F);
  std::vector<float> c(m * n);

  const Choice used = multiply<tuned>(Matrix{a.data(), m, k}, Matrix{b.data(), k, n}, Matrix{c.data(), m, n});

  std::printf("%s\n", to_string(used).c_str());
  return c == std::vector<float>(m * n, k) && explain_fallback(used).empty() ? 0 : 1;
}
#endif
