// Simplifies a model of any format: three_lines IN OUT

#include <cstdio>
#include <graft/toolkit.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) throw graft::Error("usage: three_lines IN OUT");
  graft::Model model = graft::load(argv[1]);
  graft::optimize(model);
  graft::save(model, argv[2]);
  return 0;
} catch (const graft::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
