#include <cerrno>
#include <cstdio>
#include <graft/chef.hpp>
#include <graft/core/output_file.hpp>
#include <memory>

#include "model_file.hpp"
#include "recipe_commands.hpp"

namespace cli {
namespace {

using graft::tflite::Format;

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
      throw graft::Error(name_, "cannot read: " + std::generic_category().message(errno));
  }

  const std::string& name() const { return name_; }
  std::string_view text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

std::string destination(const RecipeArguments& arguments) {
  if (arguments.output.empty() && arguments.input != "-")
    throw UsageError("--output is required; '-o -' is standard output");
  const std::string output = arguments.output.empty() ? "-" : arguments.output;
  if (output == "-" && arguments.as_json)
    throw UsageError("--json needs standard output for itself, so name a file with -o");
  require_distinct(arguments.input, output);
  return output;
}

void deliver(const std::string& output, std::span<const std::byte> bytes) {
  if (output != "-") {
    graft::OutputFile file(output);
    file.write(bytes);
    file.commit();
  } else {
    std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  }
}

Format format_to_cook(const std::string& output, const std::string& asked) {
  const std::string extension = extension_of(output);
  const std::string implied = extension == ".tflite" || extension == ".circle" ? extension.substr(1) : "";
  if (implied.empty() && asked.empty())
    throw UsageError("name the output .tflite or .circle, or give --format");
  if (!implied.empty() && !asked.empty() && implied != asked)
    throw UsageError("--format " + asked + " contradicts " + output);
  return implied == "circle" || asked == "circle" ? Format::circle : Format::tflite;
}

graft::chef::Uncooked uncooked(const Source& model) {
  try {
    return graft::chef::uncook(std::as_bytes(std::span(model.text())));
  } catch (const graft::Error& error) {
    throw error.within(model.name());
  }
}

}  // namespace

RecipeResult cook(const RecipeArguments& arguments) {
  const std::string output = destination(arguments);
  const Format format = format_to_cook(output, arguments.format);
  const Source recipe(arguments.input);
  const auto model =
      graft::chef::cook(recipe.text(), {.format = format, .seed = arguments.seed, .name = recipe.name()});
  deliver(output, model);
  return {output, std::string(to_string(format)), model.size()};
}

RecipeResult uncook(const RecipeArguments& arguments) {
  const std::string output = destination(arguments);
  const Source model(arguments.input);
  const auto [recipe, format, losses, extensions] = uncooked(model);
  RecipeResult result{output, std::string(to_string(format)), recipe.size(), losses};
  if (!arguments.format.empty() && arguments.format != result.format)
    throw graft::Error(model.name(), "this is a " + result.format + " model, not " + arguments.format);
  std::string listed;
  for (const std::string& extension : extensions) listed.append(listed.empty() ? "" : ", ").append(extension);
  if (!listed.empty())
    result.warnings.push_back("tflchef and circlechef cannot cook this recipe, since it uses " + listed);
  deliver(output, std::as_bytes(std::span(recipe)));
  return result;
}

}  // namespace cli
