#include <graft/formats/npy.hpp>

#include "harness.hpp"

extern "C" int fuzz_npy(const std::uint8_t* data, std::size_t size) {
  graft::Tensor tensor;
  if (!fuzz::accepts([&] { tensor = graft::npy::read(fuzz::saved("in.npy", fuzz::text_of(data, size))); }))
    return 0;
  fuzz::accepts([&] { tensor.to_vector<std::int64_t>(); });
  fuzz::must_accept("writing and reading back", [&] {
    graft::npy::write(tensor, fuzz::scratch("out.npy"));
    fuzz::require(graft::npy::read(fuzz::scratch("out.npy")) == tensor, "the array changed");
  });
  return 0;
}
