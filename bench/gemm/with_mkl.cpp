#include "cblas_product.hpp"

// NOLINTBEGIN(readability-identifier-naming): declared here, so that the linter needs none of MKL
extern "C" void MKL_Set_Num_Threads(int count);
extern "C" void MKL_Get_Version_String(char* text, int size);
// NOLINTEND(readability-identifier-naming)

std::string describe() {
  char text[200]{};
  MKL_Get_Version_String(text, sizeof text - 1);
  const std::string version(text);
  return version.substr(0, version.find_last_not_of(' ') + 1);
}

Run prepare(std::string_view way, const Problem& problem) {
  MKL_Set_Num_Threads(problem.threads);
  return cblas_product(way, problem);
}
