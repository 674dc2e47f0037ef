#include <blis.h>

#include "contender.hpp"

std::string describe() {
  return std::string("BLIS ") + bli_info_get_version_str() + ", kernels for " +
         bli_arch_string(bli_arch_query_id());
}

Run prepare(std::string_view way, const Problem& problem) {
  static float one = 1, zero = 0;
  const int m = problem.m, n = problem.n, k = problem.k;
  auto* a = static_cast<float*>(const_cast<void*>(problem.a));
  auto* b = static_cast<float*>(const_cast<void*>(problem.b));
  auto* c = static_cast<float*>(problem.c);
  bli_thread_set_num_threads(problem.threads);
  if (way == "gemm")
    return [=] {
      bli_sgemm(BLIS_NO_TRANSPOSE, BLIS_NO_TRANSPOSE, m, n, k, &one, a, k, 1, b, n, 1, &zero, c, n, 1);
    };
  if (m == 1)
    return [=] { bli_sgemv(BLIS_TRANSPOSE, BLIS_NO_CONJUGATE, k, n, &one, b, n, 1, a, 1, &zero, c, 1); };
  if (n == 1)
    return [=] { bli_sgemv(BLIS_NO_TRANSPOSE, BLIS_NO_CONJUGATE, m, k, &one, a, k, 1, b, 1, &zero, c, 1); };
  return {};
}
