// Cross-compiled for AArch64 and run under QEMU. The argument lists the sets that the processor should have.

#include <cstdio>
#include <gemm/sweep.hpp>

int main(int argc, char** argv) {
  using namespace graft;
  std::string checked;
  std::string failure = test::check_every_set<float>(checked);
  failure += test::check_every_set<Half>(checked);
  failure += test::check_every_set<std::int8_t>(checked);
  if (failure.empty() && (argc != 2 || checked != argv[1])) failure = "these are not the expected sets";
  std::printf("%s: %s\n", checked.c_str(),
              failure.empty() ? "every variant matches the reference" : failure.c_str());
  return failure.empty() ? 0 : 1;
}
