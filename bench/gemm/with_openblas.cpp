#include "cblas_product.hpp"

std::string describe() {
  return std::string(openblas_get_config()) + ", kernels for " + openblas_get_corename();
}

Run prepare(std::string_view way, const Problem& problem) {
  openblas_set_num_threads(problem.threads);
  return cblas_product(way, problem);
}
