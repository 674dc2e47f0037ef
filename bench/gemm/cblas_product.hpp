#pragma once

#include <cblas.h>

#include "contender.hpp"

/// By the standard interface, of whichever library the module links.
inline Run cblas_product(std::string_view way, const Problem& problem) {
  const int m = problem.m, n = problem.n, k = problem.k;
  const auto* a = static_cast<const float*>(problem.a);
  const auto* b = static_cast<const float*>(problem.b);
  auto* c = static_cast<float*>(problem.c);
  if (way == "gemm")
    return [=] { cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 0, c, n); };
  if (m == 1) return [=] { cblas_sgemv(CblasRowMajor, CblasTrans, k, n, 1, b, n, a, 1, 0, c, 1); };
  if (n == 1) return [=] { cblas_sgemv(CblasRowMajor, CblasNoTrans, m, k, 1, a, k, b, 1, 0, c, 1); };
  return {};
}
