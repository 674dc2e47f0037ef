#pragma once

// `graft cook` and `graft uncook`

#include <cerrno>
#include <cstdio>
#include <graft/chef.hpp>
#include <graft/command/detail/parsing.hpp>
#include <graft/command/detail/printing.hpp>
#include <memory>

namespace graft::detail::cli {

/// A file named "-" is standard input or output.
struct RecipeArguments {
  std::string input;
  std::string output;
  std::string format;
  std::uint64_t seed = 0;
  bool as_json = false;
};

struct RecipeResult {
  std::string output;
  std::string format;
  std::size_t bytes = 0;
  std::vector<std::string> warnings = {};
};

using tflite::Format;

/// A file, a pipe or standard input.
class Source {
 public:
  explicit Source(const std::string& path) : name_(path == "-" ? "<stdin>" : path) {
    using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
    const Stream stream(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), std::fclose);
    std::array<char, 1 << 16> chunk{};
    while (const std::size_t count = stream ? std::fread(chunk.data(), 1, chunk.size(), stream.get()) : 0)
      text_.append(chunk.data(), count);
    if (!stream || std::ferror(stream.get()) != 0)
      throw Error(name_, "cannot read: " + std::generic_category().message(errno));
  }

  const std::string& name() const { return name_; }
  std::string_view text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

inline std::string destination(const RecipeArguments& arguments) {
  if (arguments.output.empty() && arguments.input != "-")
    throw UsageError("--output is required; '-o -' is standard output");
  const std::string output = arguments.output.empty() ? "-" : arguments.output;
  if (output == "-" && arguments.as_json)
    throw UsageError("--json needs standard output for itself, so name a file with -o");
  require_distinct(arguments.input, output);
  return output;
}

inline void deliver(const std::string& output, std::span<const std::byte> bytes) {
  if (output != "-") {
    OutputFile file(output);
    file.write(bytes);
    file.commit();
  } else {
    std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  }
}

inline Format format_to_cook(const std::string& output, const std::string& asked) {
  const std::string extension = extension_of(output);
  const std::string implied = extension == ".tflite" || extension == ".circle" ? extension.substr(1) : "";
  if (implied.empty() && asked.empty())
    throw UsageError("name the output .tflite or .circle, or give --format");
  if (!implied.empty() && !asked.empty() && implied != asked)
    throw UsageError("--format " + asked + " contradicts " + output);
  return implied == "circle" || asked == "circle" ? Format::circle : Format::tflite;
}

inline chef::Uncooked uncooked(const Source& model) {
  try {
    return chef::uncook(std::as_bytes(std::span(model.text())));
  } catch (const Error& error) {
    throw error.within(model.name());
  }
}

inline RecipeResult cook_command(const RecipeArguments& arguments) {
  const std::string output = destination(arguments);
  const Format format = format_to_cook(output, arguments.format);
  const Source recipe(arguments.input);
  const auto model =
      chef::cook(recipe.text(), {.format = format, .seed = arguments.seed, .name = recipe.name()});
  deliver(output, model);
  return {output, std::string(to_string(format)), model.size()};
}

inline RecipeResult uncook_command(const RecipeArguments& arguments) {
  const std::string output = destination(arguments);
  const Source model(arguments.input);
  const auto [recipe, format, losses, extensions] = uncooked(model);
  RecipeResult result{output, std::string(to_string(format)), recipe.size(), losses};
  if (!arguments.format.empty() && arguments.format != result.format)
    throw Error(model.name(), "this is a " + result.format + " model, not " + arguments.format);
  if (!extensions.empty())
    result.warnings.push_back("tflchef and circlechef cannot cook this recipe, since it uses " +
                              join(extensions));
  deliver(output, std::as_bytes(std::span(recipe)));
  return result;
}

inline void print(const RecipeResult& result, bool as_json) {
  print_warnings(result.warnings);
  if (!as_json) return;
  print_json({{"output", result.output},
              {"format", result.format},
              {"bytes", result.bytes},
              {"warnings", result.warnings}});
}

inline void add_cook_and_uncook(CLI::App& app) {
  auto [cook, cooking] =
      add_command<RecipeArguments>(app, "cook", "Make a TFLite or Circle model from a recipe", cook_command);
  add_path(cook, "recipe", cooking.input, "The recipe to read, or - for standard input")->required();
  add_number(cook, "--seed", cooking.seed, "For gaussian fillers; 0 by default");

  auto [uncook, uncooking] =
      add_command<RecipeArguments>(app, "uncook", "Write a model as a recipe", uncook_command);
  add_path(uncook, "model", uncooking.input, "The model to read, or - for standard input")->required();

  for (const auto& [command, arguments] : {std::pair(&cook, &cooking), std::pair(&uncook, &uncooking)}) {
    add_path(*command, "-o,--output", arguments->output, "The file to write, or - for standard output");
    add_choice(*command, "--format", arguments->format, "The model's format, where no extension tells it",
               "tflite", "circle");
    command->get_option("--json")->each([arguments](const std::string&) { arguments->as_json = true; });
  }
}

}  // namespace graft::detail::cli
