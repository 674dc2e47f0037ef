// What the Python tests need of the built-in rules and the legaliser. It is one program, since each would
// compile them all.
//
//   check SHARD SHARDS SAMPLES     for each rule: its verdict, how often it fired and declined, and if it is
//   declarative mutants SHARD SHARDS           the self-check of declarative rules that forget an attribute
//   without IN OUT TYPE...         legalises for a device that has all of the format but these node types
//   types                          says of each node type whether the legaliser has a rule for it
//   layout IN OUT                  to the other layout and back
//   parts IN FOLDER TYPE...        extracts and replaces the parts that have none of these node types

#include <cstdio>
#include <filesystem>
#include <graft/legalize.hpp>
#include <graft/passes.hpp>
#include <graft/testing.hpp>
#include <graft/toolkit.hpp>
#include <map>
#include <set>

using namespace graft;

namespace {

using Words = std::vector<std::string>;

struct ErasedRule {
  std::string name;
  bool is_declarative;
  testing::detail::Outline outline;
  testing::detail::Application apply;
};

template <class Pass>
concept Declarative = requires { Pass::replacement; };

/// Rules that change results on purpose are off by default.
std::vector<ErasedRule> built_in_rules() {
  std::vector<ErasedRule> rules;
  std::set<TypeId> seen;
  for_each_type<Join<passes::Simplify::Passes, passes::OnRequest, passes::Catalogue, legal::Rules::Passes>>(
      [&]<class Pass> {
        if constexpr (Rule<Pass> && !pass_info<Pass>.properties.off_by_default) {
          static Pass rule;
          if (!seen.insert(type_id<Pass>).second) return;
          rules.push_back(
              {std::string(pass_info<Pass>.name), Declarative<Pass>,
               testing::detail::Outliner<std::remove_cvref_t<decltype(Pass::pattern)>>::of(Pass::pattern),
               testing::detail::application_of(detail::rewrites::activate(rule, pass_info<Pass>))});
        }
      });
  return rules;
}

void for_each_in_shard(const Words& words, const auto& visit) {
  const std::vector<ErasedRule> rules = built_in_rules();
  for (std::size_t i = std::stoul(words.at(0)); i < rules.size(); i += std::stoul(words.at(1)))
    visit(rules[i]);
}

const char* word_for(testing::Verdict verdict) {
  return std::array{"same", "different", "incomplete"}.at(static_cast<std::size_t>(verdict));
}

void check(const Words& words) {
  for_each_in_shard(words, [&](const ErasedRule& rule) {
    const std::size_t samples = std::stoul(words.at(2));
    int declined = 0;
    const auto counted = [&](Node root, std::string& fault) {
      return rule.apply(root, fault) || (++declined, false);
    };
    const auto result = testing::detail::check_samples(
        rule.name, rule.outline, counted, standard_evaluators(), {.samples = samples, .min_samples = 5});
    std::printf("%s %s %zu %d %d\n", rule.name.c_str(), word_for(result.verdict), result.passed, declined,
                int{rule.is_declarative});
    if (result.verdict == testing::Verdict::different) std::fprintf(stderr, "%s\n", result.message.c_str());
  });
}

/// A node type's name and one of its attributes.
using Slip = std::pair<std::string, std::string>;

/// Calls `visit(Slip, forget)` for each attribute of a call that is not at its default.
void for_each_setting(Node call,
                      const std::function<void(const Slip&, const std::function<AnyOp()>&)>& visit) {
  for_each_type<op::All>([&]<class Op> {
    if constexpr (detail::ir::ListsAttributes<Op> && !std::is_same_v<Op, op::Quantized> &&
                  !std::is_same_v<Op, op::TupleGetItem>) {
      if (!call.is<Op>()) return;
      const std::vector<Attribute> own = call.attributes(), defaults = attributes_of(Op{});
      for (std::size_t i = 0; i < std::min(own.size(), defaults.size()); ++i) {
        if (own[i] == defaults[i]) continue;
        visit({std::string(call.op().name), std::string(own[i].name)}, [&] {
          Op op = *call.as<Op>();
          return set_attribute(op, own[i].name, defaults[i].value) ? AnyOp(op) : AnyOp(*call.as<Op>());
        });
      }
    }
  });
}

/// Puts one attribute of the calls from `first_id` on back to its default. Notes the others that it could.
void forget(const Slip& slip, FuncGraph graph, std::uint32_t first_id, std::set<Slip>& possible,
            std::string& fault) {
  for (const Node call : graph.nodes()) {
    if (!call.is_alive() || call.id() < first_id) continue;
    AnyOp forgetful;
    for_each_setting(call, [&](const Slip& each, const auto& without) {
      possible.insert(each);
      if (each == slip) forgetful = without();
    });
    if (!forgetful) continue;
    MatcherPass pass("Forget", pattern::any<>, [&](Rewriter& rewriter) {
      return rewriter.replace(
          rewriter.call_erased(forgetful.info(), forgetful.erased(), call.inputs().to_vector()));
    });
    testing::detail::application_of(detail::rewrites::activate(pass.rule(), pass.info()))(call, fault);
  }
}

/// A mutant leaves one attribute out of the calls that its rule builds.
void mutants(const Words& words) {
  for_each_in_shard(words, [](const ErasedRule& rule) {
    std::set<Slip> possible;
    const auto verdict_on = [&](const Slip& slip, const testing::SelfCheckOptions& options) {
      const auto mutant = [&](Node root, std::string& fault) {
        const FuncGraph graph = root.graph();
        const std::uint32_t first_new_id = graph.return_node().id() + 1;
        const bool fired = rule.apply(root, fault);
        if (fired) forget(slip, graph, first_new_id, possible, fault);
        return fired;
      };
      return testing::detail::check_samples(rule.name, rule.outline, mutant, standard_evaluators(), options)
          .verdict;
    };
    if (!rule.is_declarative || verdict_on({}, {.samples = 30, .min_samples = 1}) != testing::Verdict::same)
      return;
    for (const auto& [type, attribute] : std::set(possible))
      std::printf("%s %s.%s %s\n", rule.name.c_str(), type.c_str(), attribute.c_str(),
                  word_for(verdict_on({type, attribute}, {})));
  });
}

DeviceTarget without(const DeviceTarget& all, const Words& words) {
  const std::set names(words.begin() + 2, words.end());
  return all.limit(pattern::predicate("another node type",
                                      [=](Node call) { return !names.contains(operator_name(call)); }));
}

void legalize_file(const Words& words) {
  Model model = load(words.at(0));
  const Legalization result = legalize(model, without(model.format(), words));
  verify(model);
  std::fputs(to_string(result).c_str(), stdout);
  save(model, words.at(1));
}

void print_node_types() {
  const detail::rewrites::Dispatch& rules =
      Apply<detail::rewrites::DispatchTable, legal::Rules::Passes>::dispatch;
  for_each_type<op::All>([&]<class Op> {
    const std::string_view type = qualified_name<Op>;
    const char* family = type.starts_with("graft::op::ov::")       ? "ov::"
                         : type.starts_with("graft::op::tflite::") ? "tflite::"
                                                                   : "";
    std::printf("%s%s %d\n", family, std::string(short_name<Op>).c_str(),
                int{&rules.bucket_for(type_id<Op>) != &rules.fallback});
  });
}

void print_counts(const Model& model) {
  std::map<std::string, int> counts;
  for_each_node(model.graph(), [&](Node node) { ++counts[operator_name(node)]; });
  for (const auto& [name, count] : counts) std::printf("%s=%d ", name.c_str(), count);
  std::puts("");
}

void change_layout(const Words& words) {
  const Model original = load(words.at(0));
  Model model = clone(original);
  const bool starts_last = model.format().format() == "tflite";
  for (const bool to_last : {!starts_last, starts_last}) {
    to_last ? legal::ToChannelsLast().run(model) : legal::ToChannelsFirst().run(model);
    verify(model);
    print_counts(model);
    if (const auto result = testing::compare(original, model, standard_evaluators());
        result.verdict != testing::Verdict::same)
      throw Error(result.message);
  }
  save(model, words.at(1));
}

void cut_parts(const Words& words) {
  Model model = load(words.at(0));
  const std::string extension = std::filesystem::path(words[0]).extension().string();
  int number = 0;
  for (const GraphPart& part : partition(model, without(DeviceTarget::of<op::All>("chip"), words))) {
    const std::string name = "part" + std::to_string(number++);
    save(part.extract(model), std::filesystem::path(words.at(1)) / (name + extension));
    part.replace_by(op::Opaque{"com.acme", name});
    verify(model);
  }
  if (extension == ".onnx") save(model, std::filesystem::path(words[1]) / "host.onnx");
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string mode = argc > 1 ? argv[1] : "";
  const Words words(argv + std::min(argc, 2), argv + argc);
  if (mode == "check") check(words);
  if (mode == "mutants") mutants(words);
  if (mode == "without") legalize_file(words);
  if (mode == "types") print_node_types();
  if (mode == "layout") change_layout(words);
  if (mode == "parts") cut_parts(words);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
