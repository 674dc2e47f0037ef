#include <cmath>
#include <graft/core/tensor.hpp>

#include "support/errors.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("a misaligned tensor reads in place, and is copied only on demand") {
  alignas(float) std::array<std::byte, 9> file{};
  const std::array values{1.5F, -2.0F};
  std::memcpy(&file[1], values.data(), sizeof values);
  const Tensor tensor = Tensor::share(ElementType::f32, {2}, std::span(file).subspan(1), nullptr);
  CHECK(tensor.view<float>()[1] == -2.0F);
  CHECK(tensor.reshaped({1, 2}).bytes().data() == &file[1]);
  CHECK(error_of([&] { tensor.span<float>(); }) == has("misaligned"));
  CHECK(tensor.aligned().span<float>()[0] == 1.5F);
  CHECK(tensor.aligned() == tensor);
}

TEST_CASE("a tensor refuses sizes and types that do not fit") {
  CHECK(error_of([] { Tensor::share(ElementType::i4, {3}, {}, nullptr); }) ==
        has("takes 2 bytes, but has 0"));
  CHECK(error_of([] { element_count(Extents{INT64_MAX, 2, 0}); }) == has("no tensor can have"));
  CHECK(error_of([] { Tensor::scalar(1.0F).view<int>(); }) == "a tensor of f32 was read as i32");
  CHECK(Tensor::scalar(1e30F).at<std::int64_t>(0) == INT64_MAX);
}

TEST_CASE("every half survives a trip through float, and midpoints round to even") {
  int wrong = 0;
  for (std::uint16_t bits = 0; bits < 0x7bff; ++bits) {
    const float low = std::bit_cast<Half>(bits);
    const float high = std::bit_cast<Half>(static_cast<std::uint16_t>(bits + 1));
    const float middle = (low + high) / 2;
    wrong += Half(low).bits != bits || Half(-low).bits != (bits | 0x8000) ||
             Half(middle).bits != bits + bits % 2 || Half(std::nextafter(middle, high)).bits != bits + 1;
  }
  CHECK(wrong == 0);
  CHECK(float{Half(65504.0F)} == 65504.0F);
  CHECK(Half(1.0F).bits == 0x3c00);
  CHECK(std::isinf(float{Half(65520.0F)}));
  CHECK(std::isnan(float{Half(NAN)}));
  CHECK(float{BFloat16(1.00390625F)} == 1.0F);
}
