// Converts a model of any format for a phone, with weights of 8 bits: to_tflite MODEL OUT.tflite

#include <cstdio>
#include <graft/toolkit.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) throw graft::Error("usage: to_tflite MODEL OUT.tflite");
  const graft::Conversion done =
      graft::convert(argv[1], argv[2], {.weights = graft::WeightType::int8, .check = true});
  if (done.weights && done.weights->error) std::printf("The outputs changed by %.2g\n", *done.weights->error);
  return 0;
} catch (const graft::ConversionError& error) {
  for (const graft::Obstacle& obstacle : error.obstacles())
    std::fprintf(stderr, "%s: %s\n", obstacle.call.c_str(), obstacle.reason.c_str());
  return 1;
} catch (const graft::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
