#include <doctest/doctest.h>

#include <atomic>
#include <gemm/sweep.hpp>
#include <latch>
#include <thread>

using namespace graft;
using gemm::Index;

namespace {

/// Starts a thread for each task, and notes how many there were.
gemm::Threads fresh_threads(int count, Index& last_tasks) {
  return {count, [&last_tasks](Index tasks, gemm::Task task) {
            last_tasks = tasks;
            std::vector<std::jthread> threads;
            threads.reserve(tasks);
            for (Index i = 0; i < tasks; ++i) threads.emplace_back(task, i);
          }};
}

std::vector<float> inexact_product(const gemm::Threads& threads) {
  constexpr Index m = 70, n = 146, k = 700;
  std::vector<float> values((m + n) * k);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = 1 / static_cast<float>(1 + i % 97);
  std::vector<float> c(m * n);
  gemm::Engine<float>({.threads = threads})
      .multiply(gemm::Matrix{values.data(), m, k}, gemm::Matrix{&values[m * k], k, n},
                gemm::Matrix{c.data(), m, n});
  return c;
}

}  // namespace

TEST_CASE_TEMPLATE("products split by rows, columns or batch match the reference", T, float, Half,
                   std::uint8_t) {
  test::Dice dice(3);
  for (const int count : {2, 3, 4}) {
    for (const gemm::Sizes& sizes :
         {gemm::Sizes{601, 7, 261}, {1, 1203, 301}, {101, 103, 105}, {33, 35, 150, 7}}) {
      Index tasks = 0;
      CHECK(test::check_product(gemm::Engine<T>({.threads = fresh_threads(count, tasks)}), sizes, dice) ==
            "");
      CHECK(tasks == count);
    }
  }
}

TEST_CASE("a small product stays on the calling thread") {
  test::Dice dice(4);
  Index tasks = 0;
  CHECK(test::check_product(gemm::Engine<float>({.threads = fresh_threads(8, tasks)}), {20, 20, 20}, dice) ==
        "");
  CHECK(tasks == 0);
}

TEST_CASE("threads do not change one bit of a result") {
  Index tasks = 0;
  const std::vector<float> alone = inexact_product({});
  CHECK(inexact_product(fresh_threads(6, tasks)) == alone);
  CHECK(inexact_product({.count = 2}) == alone);
}

TEST_CASE("without a parallel_for, as many threads as were asked for work at once") {
  std::latch all_started(4);
  std::atomic<int> helpers_started = 0;
  const std::thread::id caller = std::this_thread::get_id();
  const auto task = [&](Index) {
    if (std::this_thread::get_id() != caller) ++helpers_started;
    all_started.arrive_and_wait();
  };
  gemm::detail::started({4}).parallel_for(4, gemm::Task(&task));
  CHECK(helpers_started == 3);
}

TEST_CASE("a thread that is held up leaves the other tasks to one that is free") {
  constexpr Index tasks = 8;
  std::latch others_done(tasks - 1);
  std::vector<int> calls(tasks);
  const auto task = [&](Index index) {
    ++calls[index];
    index == 0 ? others_done.wait() : others_done.count_down();
  };
  gemm::detail::started({2}).parallel_for(tasks, gemm::Task(&task));
  CHECK(calls == std::vector<int>(tasks, 1));
}

TEST_CASE("a large product is split further only for threads that balance their load") {
  for (const bool balances_load : {false, true}) {
    Index tasks = 0;
    gemm::Threads threads = fresh_threads(2, tasks);
    threads.balances_load = balances_load;
    constexpr Index size = 128, batch = 64;
    const std::vector<float> ones(batch * size * size, 1);
    std::vector<float> c(ones.size());
    const auto batched = [](auto* data) { return gemm::Matrix{data, size, size}.batched(batch); };
    gemm::Engine<float>({.threads = threads})
        .multiply(batched(ones.data()), batched(ones.data()), batched(c.data()));
    CHECK(tasks == (balances_load ? 8 : 2));
    CHECK(c == std::vector<float>(c.size(), size));
  }
}

TEST_CASE("a destructor may multiply while its thread ends") {
  struct Farewell {
    float* corner;

    void multiply() const {
      constexpr graft::gemm::Index size = 96;
      const std::vector<float> ones(size * size, 1);
      std::vector<float> product(size * size);
      const graft::gemm::Matrix square{ones.data(), size, size};
      graft::gemm::Engine<float>().multiply(square, square.transposed(),
                                            graft::gemm::Matrix{product.data(), size, size});
      *corner += product.back();
    }
    ~Farewell() { multiply(); }
  };
  float corner = 0;
  std::thread([&] {
    thread_local const Farewell farewell{&corner};
    farewell.multiply();
  }).join();
  CHECK(corner == 2 * 96);
}
