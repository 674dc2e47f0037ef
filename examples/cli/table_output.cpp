#include <cstdio>
#include <graft/mlgo/write.hpp>
#include <nlohmann/json.hpp>

#include "output.hpp"
#include "table_commands.hpp"

namespace cli {
namespace {

namespace mlgo = graft::mlgo;
using Object = nlohmann::ordered_json;

void print_object(const Object& object) {
  std::puts(object.dump(2, ' ', false, Object::error_handler_t::replace).c_str());
}

std::string spelled(auto keyword) { return std::string(to_string(keyword)); }

Object trees_of(const mlgo::Table& table) {
  Object trees = Object::array();
  for (const mlgo::Tree& tree : table.trees()) {
    trees.push_back({{"id", tree.id},
                     {"ip", tree.device},
                     {"dtype", spelled(tree.data_type)},
                     {"type", spelled(tree.type)},
                     {"nodes", tree.nodes.size()}});
  }
  return trees;
}

void print_trees(const mlgo::Table& table) {
  for (const mlgo::Tree& tree : table.trees()) {
    std::printf("%-12s %-8s %-30s %4zu %s\n", printable(tree.device).c_str(), spelled(tree.data_type).c_str(),
                spelled(tree.type).c_str(), tree.nodes.size(), tree.nodes.size() == 1 ? "node" : "nodes");
  }
}

Object object_of(const CheckTableResult& result) {
  if (const auto& refusal = result.refusal) {
    return {{"valid", false},
            {"line", refusal->position().line},
            {"column", refusal->position().column},
            {"fault", spelled(refusal->fault())},
            {"cause", refusal->cause()}};
  }
  Object object{{"valid", true}, {"trees", trees_of(result.table)}};
  if (result.dot) object["dot"] = *result.dot;
  return object;
}

Object object_of(const mlgo::Regret& regret) {
  return {{"shapes", regret.shapes},
          {"mean_percent", 100 * regret.mean},
          {"worst_percent", 100 * regret.worst},
          {"unanswered", regret.unanswered}};
}

void print_regret(const char* role, const mlgo::Regret& regret) {
  if (regret.shapes != 0) {
    std::printf("  %-9s %4zu shapes: %.1f%% slower than the best variant on average, %.1f%% at worst\n", role,
                regret.shapes, 100 * regret.mean, 100 * regret.worst);
  }
  if (regret.unanswered != 0)
    std::printf("  %-9s %4zu shapes: left to the built-in choice\n", role, regret.unanswered);
}

}  // namespace

void print(const CheckTableResult& result, bool as_json) {
  if (as_json) print_object(object_of(result));
  if (result.refusal) throw mlgo::ParseError(*result.refusal);
  if (as_json) return;
  if (result.dot) {
    std::fputs(result.dot->c_str(), stdout);
    return;
  }
  const std::size_t count = result.table.trees().size();
  std::printf("valid, with %zu %s\n", count, count == 1 ? "tree" : "trees");
  print_trees(result.table);
}

void print(const QueryResult& result, bool as_json) {
  const std::string answer = result.answer ? to_string(*result.answer) : "none";
  if (as_json) return print_object({{"answer", answer}});
  std::puts(answer.c_str());
}

void print(const EmbedResult& result, bool as_json) {
  if (as_json) return print_object({{"output", result.output}, {"name", result.name}});
  std::printf("%s defines %s\n", result.output.c_str(), result.name.c_str());
}

void print(const TuneResult& result, bool as_json) {
  if (as_json) {
    Object scores;
    for (const TuningScore& score : result.scores) {
      scores[spelled(score.data_type)] = {{"variants", score.variants},
                                          {"trained", object_of(score.trained)},
                                          {"held_out", object_of(score.held_out)}};
    }
    return print_object({{"output", result.output},
                         {"seconds", result.seconds},
                         {"trees", trees_of(result.table)},
                         {"scores", scores},
                         {"shapes", result.shapes}});
  }
  print_trees(result.table);
  for (const TuningScore& score : result.scores) {
    std::printf("\n%s, %zu variants\n", spelled(score.data_type).c_str(), score.variants);
    print_regret("trained", score.trained);
    print_regret("held out", score.held_out);
  }
  std::printf("\nwrote %s in %.1f s\n", result.output.c_str(), result.seconds);
}

}  // namespace cli
