#pragma once

// `graft convert`

#include <graft/command/detail/opt.hpp>
#include <graft/toolkit/convert.hpp>

namespace graft::detail::cli {

struct ConvertArguments {
  std::string input;
  std::string output;
  std::string image_inputs;
  std::string weights;
  InputArguments inputs;
  ConvertOptions options;
};

struct ConvertResult : Conversion {
  OperatorCounts operators = {};
};

inline Conversion converted(const Model& model, const ConvertArguments& arguments, Extension extension) try {
  std::vector<std::string> warnings;
  ProgressLine line;
  ConvertOptions options = arguments.options;
  if (!arguments.image_inputs.empty())
    options.image_inputs = arguments.image_inputs == "channels-last" ? legal::ImageLayout::channels_last
                                                                     : legal::ImageLayout::channels_first;
  if (!arguments.weights.empty())
    options.weights = arguments.weights == "f16"    ? WeightType::f16
                      : arguments.weights == "int8" ? WeightType::int8
                                                    : WeightType::int4;
  options.input_shapes = requested_shapes(arguments.inputs, model);
  options.check = options.check || !arguments.inputs.values.empty();
  options.check_inputs = given_inputs(arguments.inputs, model, warnings);
  options.progress = std::bind_front(&ProgressLine::show, &line);
  Conversion result = convert(model, format_of(arguments.output), options, extension);
  result.warnings.insert(result.warnings.begin(), warnings.begin(), warnings.end());
  return result;
} catch (const ConversionError& error) {
  if (std::string_view(error.what()).find("static sizes") == std::string_view::npos) throw;
  throw Error(cat(error.what(), ". --input-shape and --dim fix sizes"));
} catch (const CheckError& error) {
  throw explained(error);
}

inline ConvertResult convert_command(const ConvertArguments& arguments, Extension extension) {
  if (format_of(arguments.output) != "onnx" && arguments.options.opset)
    throw UsageError("--opset is for an ONNX output");
  const Model model = load(arguments.input, extension);
  ConvertResult result{in_file(arguments.input, [&] { return converted(model, arguments, extension); })};
  result.operators = count_saved_operators(result.model, extension);
  save(result.model, arguments.output, extension);
  return result;
}

inline void print(const ConvertResult& result, bool as_json) {
  print_warnings(result.warnings);
  if (as_json) {
    Json object{{"nodes", total(result.operators)}, {"operators", Json::object()}};
    for (const auto& [name, count] : result.operators) object["operators"][name] = count;
    if (result.check) object["check"] = json_of(*result.check);
    if (const auto& weights = result.weights) {
      object["weights"] = {{"bytes_before", weights->bytes_before},
                           {"bytes_after", weights->bytes_after},
                           {"error", weights->error ? Json(*weights->error) : Json()}};
    }
    return print_json(object);
  }
  for (const auto& [name, count] : result.operators) fmt::print("{:<28}{:>9}\n", printable(name), count);
  fmt::print("{:<28}{:>9}\n", "total", total(result.operators));
  if (const auto& weights = result.weights) {
    fmt::print("\nweights: {} bytes became {}, which saves {:.1f} MB\n", weights->bytes_before,
               weights->bytes_after, static_cast<double>(weights->bytes_before - weights->bytes_after) / 1e6);
    fmt::print("error: {}\n", weights->error
                                  ? fmt::format("{:.2g} of an output's largest element", *weights->error)
                                  : "not measured, since no output could be computed; try --input");
  }
  if (!result.check) return;
  fmt::print("\n");
  if (result.check->verdict == testing::Verdict::same)
    fmt::print("check: {}\n", printable(result.check->message));
  print_sizes(result.check->sizes);
}

inline void add_convert(CLI::App& app, Extension extension) {
  auto [command, arguments] =
      add_command<ConvertArguments>(app, "convert", "Save a model in another format, or with smaller weights",
                                    [=](const auto& given) { return convert_command(given, extension); });
  add_path(command, "model", arguments.input, "The model to read")->required();
  add_path(command, "-o,--output", arguments.output, "The file to write, whose extension gives the format")
      ->required();
  add_number(command, "--opset", arguments.options.opset, "The opset of an ONNX output, from 7 to 29", 7, 29);
  add_choice(command, "--image-inputs", arguments.image_inputs,
             "Where inputs that are images are to have their channels", "channels-first", "channels-last");
  command
      .add_option("--weights", arguments.weights,
                  "Store the weights of layers smaller, and print the error that causes")
      ->type_name("f16|int8|int4")
      ->check([](const std::string& text) {
        return text == "f16" || text == "int8" || text == "int4" ? ""
                                                                 : "'" + text + "' is not f16, int8 or int4";
      });
  add_input_options(command, arguments.inputs, "Give inputs for --check, and turn that on");
  command.add_flag("--check", arguments.options.check,
                   "Compare the output with the input, and write nothing if they differ");
}

}  // namespace graft::detail::cli
