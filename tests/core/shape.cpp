#include <graft/core/shape.hpp>

#include <thread>
#include <vector>

#include "support/allocations.hpp"
#include "support/errors.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("symbolic arithmetic reaches one spelling") {
  const Dim n = Dim::symbol("n");
  const Dim s = Dim::symbol("s");
  CHECK(to_string((n + 1) * (n - 1)) == "n*n-1");
  CHECK(n * s * 384 / (s * n * 32) == Dim(12));
  CHECK((n * 4 + 2) / 2 == n * 2 + 1);
  CHECK(to_string((n + 1) / 2) == "div(n+1,2)");
  CHECK(((n - 1) / 2).is_unknown());
  CHECK((n + s - s).symbol_name() == "n");
  CHECK((Dim(INT64_MAX) + 1).is_unknown());
  CHECK((Dim(INT64_MIN) / -1).is_unknown());
}

TEST_CASE("a symbol's name is never read as arithmetic") {
  CHECK(equal(Dim::symbol("a+b"), Dim::symbol("a") + Dim::symbol("b")) == Truth::unknown);
  CHECK(equal(Dim::symbol("3"), 3) == Truth::unknown);
  CHECK(Dim::symbol("say \"hi\"").symbol_name() == "say \"hi\"");
}

TEST_CASE("symbolic sizes are freed with their last copy") {
  const auto load_a_model = [](int number) {
    const Dim n = Dim::symbol("batch_" + std::to_string(number));
    return Shape{n, n * 2 + 1, min(n, 512)}.element_count();
  };
  const std::size_t before = allocations - releases;
  for (int number = 0; number < 100; ++number) load_a_model(number);
  const std::size_t after = allocations - releases;
  CHECK(after == before);
}

TEST_CASE("a constant size is a literal, and threads may share a symbolic one") {
  static constexpr Dim three = 3;
  static_assert(three.is(3));
  const Shape shape{Dim::symbol("n"), three};
  const std::string_view name = shape[0].symbol_name();
  const auto copy_often = [&] { [[maybe_unused]] const std::vector<Shape> copies(10'000, shape); };
  std::thread other(copy_often);
  copy_often();
  other.join();
  CHECK(name == "n");
}

TEST_CASE("comparing sizes gives yes, no or unknown") {
  const Dim n = Dim::symbol("n");
  CHECK(equal(n, Dim::symbol("n")) == Truth::yes);
  CHECK(equal(n, n + 1) == Truth::no);
  CHECK(equal(n, n * 2) == Truth::unknown);
  CHECK(equal(Dim(), Dim()) == Truth::unknown);
  CHECK(min(n, INT64_MAX) == n);
  CHECK(min(n, 512) == min(512, n));
  CHECK(max(n, 0) == n);
}

TEST_CASE("broadcasting keeps what can be proved") {
  const Dim n = Dim::symbol("n");
  const Dim m = Dim::symbol("m");
  CHECK(broadcast(Shape{n, 1, 4}, Shape{3, Dim()}) == Shape{n, 3, 4});
  const Dim both = *broadcast(n, m);
  CHECK(equal(both, n) == Truth::unknown);
  CHECK(broadcast(m, both) == both);
  CHECK(error_of([] { broadcast(Shape{2, 3}, Shape{4}); }) == "shapes [2,3] and [4] do not broadcast");
  CHECK(broadcasts_into({1, 4}, {n, 4}));
  CHECK_FALSE(broadcasts_into({4}, {n}));
  CHECK_FALSE(broadcasts_into({1}, Shape::unranked()));
}
