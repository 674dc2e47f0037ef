#include <doctest/doctest.h>

#include <graft/gemm/tuning/read_problems.hpp>
#include <graft/gemm/tuning/sweep.hpp>
#include <set>

#include "support/errors.hpp"
#include "support/scratch.hpp"

using namespace graft;
using namespace graft::gemm::tuning;

namespace {

std::string listed(std::string_view text) {
  const test::Scratch scratch;
  try {
    return graft::detail::join(read_problems(scratch.file("shapes", text)));
  } catch (const Error& error) {
    return std::string(error.what()).substr(scratch.folder().string().size() + 1);
  }
}

std::size_t distinct_sizes(const std::vector<Problem>& some, const std::vector<Problem>& more) {
  std::set<std::array<gemm::Index, 4>> sizes;
  for (const auto& problems : {some, more}) {
    for (const Problem& problem : problems) sizes.insert({problem.m, problem.n, problem.k, problem.batch});
  }
  return sizes.size();
}

}  // namespace

TEST_CASE("a list of shapes is read as people type and save it") {
  for (const char* text : {
           "1,512,64\n8,16,32,4\n",
           "1, 512, 64, 1\r\n8, 16, 32, 4\r\n1,512,64",
           "\xEF\xBB\xBF# mine\r1 512  64 # decode\r\r8\t16 32 4\r",
           "1x512x64\n8 X 16 x 32 x 4",
           "1\t512\t64\t\n8\t16\t32\t4\n\t\t\t\n",
           "My shapes;;;\n;;;\nM;N;K;Batch\n1;512;64;\n8;16;32;4\n",
           "name,k,b,n,m,note\n\"fc, last\",64,1,512,1,\nconv #2,32,4,16,8,slow\n",
           "\"m\",\"n\",\"k\",\"b\"\n\"1.0\",\"512.0\",\"64.00\",\"1\"\n8,16,32,4\n",
           "# k n m b\n6.4e+01 5.120000e+02 1e0 1\n32 16 8 4\n",
           "sep=;\n# M,N,K\n# B is k by n, and A has m rows\n#9;9;9\n1;512;64\n8;16;32;4\n",
           "layer,m,n,k,b\nx,1,512,64,1\ny,8,16,32,4\nTotal,9,528,96,5\n",
           "m n k\n1 512 64\nk n m b\n32 16 8 4\n",
       }) {
    INFO(std::string(text));
    CHECK(listed(text) == "1x512x64, 8x16x32 batch 4");
  }
  CHECK(listed("1,2,3,1,A\n1,2,3,,b\n1,2,3,1,neither") == "1x2x3 packed a, 1x2x3 packed b, 1x2x3");
}

TEST_CASE("a bad list is refused with its line and cause") {
  CHECK(listed("1,2,3\n\n4,5\n") == test::has("shapes:3: "));
  CHECK(listed("1,2,3\r\n4,0,6") == test::has("shapes:2: n must be a whole number from 1"));
  CHECK(listed("m,n,k\n1,2,-3") == test::has("not '-3'"));
  CHECK(listed("1,2,3,1,c") == test::has("must be a, b or neither, not 'c'"));
  CHECK(listed("m,n,k\n1,512,3,4") == "shapes:2: there are 4 fields for 3 columns");
  for (const char* text : {"1.000;2;3", "\"1,024\",2,3", "1.5,2,3", "99999999999999999999,2,3", "a,b,c",
                           "#DIV/0!,2,3", "nan,2,3"})
    CHECK(listed(text) == test::has("shapes:1: m"));
  CHECK(listed("name,m,n,k\n\"two\nlines\",1,2,3") == "shapes:2: a quote is not closed on its line");
  CHECK(listed("1,024,768,64") == test::has("not '024'"));
  for (const char* text : {"", "# nothing\n", "m,n,k\n"})
    CHECK(listed(text) == test::has("there are no shapes"));
  CHECK(listed({"\xFF\xFE\x31\0", 4}) == test::has("UTF-8"));
}

TEST_CASE("a sweep is repeatable and varied, and one for judging shares no sizes with it") {
  const std::vector<Problem> training = sweep(200);
  CHECK(training == sweep(200));
  CHECK(distinct_sizes(training, sweep(50, training)) == 250);
  const auto has = [&](auto predicate) { return std::any_of(training.begin(), training.end(), predicate); };
  CHECK(has([](const Problem& one) { return one.m == 1; }));
  CHECK(has([](const Problem& one) { return one.batch > 1; }));
  CHECK(has([](const Problem& one) { return one.packed == PackedAhead::a; }));
  CHECK(has([](const Problem& one) { return one.packed == PackedAhead::b; }));
  CHECK(has([](const Problem& one) { return flops(one) > 2e8; }));
}

TEST_CASE("neighbours are near, and new") {
  const std::vector<Problem> given{{1, 768, 49, 3, PackedAhead::b}};
  const std::vector<Problem> found = neighbors(given, 10);
  CHECK(distinct_sizes(given, found) == 11);
  for (const Problem& problem : found) {
    CHECK(problem == Problem{1, problem.n, problem.k, 3, PackedAhead::b});
    CHECK((problem.n % 16 == 0 && problem.n >= 512 && problem.n <= 1152));
  }
  CHECK(neighbors({{1, 1, 1}}, 4).empty());
  CHECK(neighbors({}, 4).empty());
}
