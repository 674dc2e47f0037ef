#include <Eigen/Core>

#include "contender.hpp"

std::string describe() {
  return "Eigen " + std::to_string(EIGEN_WORLD_VERSION) + "." + std::to_string(EIGEN_MAJOR_VERSION) + "." +
         std::to_string(EIGEN_MINOR_VERSION) + " at -O3 -march=native";
}

// The product is taken transposed, so that it is in Eigen's own column-major order. Eigen turns to its
// matrix-vector kernels by itself.
Run prepare(std::string_view, const Problem& problem) {
  const Eigen::Map<const Eigen::MatrixXf> a(static_cast<const float*>(problem.a), problem.k, problem.m);
  const Eigen::Map<const Eigen::MatrixXf> b(static_cast<const float*>(problem.b), problem.n, problem.k);
  Eigen::Map<Eigen::MatrixXf> c(static_cast<float*>(problem.c), problem.n, problem.m);
  Eigen::setNbThreads(problem.threads);
  return [=]() mutable { c.noalias() = b * a; };
}
