// Prints the likeliest token ids after a prompt: generate MODEL COUNT ID...

#include <algorithm>
#include <cstdio>
#include <graft/runtime.hpp>
#include <graft/toolkit.hpp>
#include <map>

using namespace graft;

int main(int argc, char** argv) try {
  if (argc < 4) throw Error("usage: generate MODEL COUNT ID...");
  std::vector<std::int64_t> ids;
  for (int i = 3; i < argc; ++i) ids.push_back(std::stoll(argv[i]));

  const Session session(load(argv[1]));
  State state = session.state();
  for (std::int64_t left = std::stoll(argv[2]), past = 0; left > 0; --left) {
    const std::int64_t count = std::ssize(ids);
    std::map<std::string_view, Tensor> values;
    values["input_ids"] = Tensor::of({1, count}, ids);
    values["attention_mask"] = Tensor::filled(ElementType::i64, {1, past + count}, 1);
    values["beam_idx"] = Tensor::filled(ElementType::i32, {1}, 0);
    for (std::int64_t& position : ids) position = past++;
    values["position_ids"] = Tensor::of({1, count}, ids);

    std::vector<Tensor> inputs;  // the caches stay empty
    for (const Parameter input : session.model().graph().parameters()) inputs.push_back(values[input.name()]);
    const Tensor logits = session.run(inputs, state)[0];

    std::vector<float> scores(static_cast<std::size_t>(logits.extents().back()));
    for (std::size_t i = 0; i < scores.size(); ++i)
      scores[i] = logits.at<float>(logits.size() - scores.size() + i);
    ids = {std::max_element(scores.begin(), scores.end()) - scores.begin()};
    std::puts(std::to_string(ids[0]).c_str());
    std::fflush(stdout);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
