#include "jobs.hpp"
#include "recipes.hpp"
#include "session.hpp"

// After Python's headers, which must come first.
#include <graft/command.hpp>

namespace binding {

template <class Error>
nb::object bind_error(nb::module_& module, const char* name, nb::handle bases, const char* doc) {
  nb::object type = nb::exception<Error>(module, name, bases);
  type.attr("__doc__") = doc;
  return type;
}

int command(const std::vector<nb::bytes>& arguments) {
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = const_cast<char*>(arguments[i].c_str());
  return graft::command(static_cast<int>(arguments.size()), pointers.data());
}

}  // namespace binding

NB_MODULE(graft, module) {
  using namespace binding;
  module.doc() = "Simplifies, converts and runs ONNX, TFLite, Circle and OpenVINO models.";
  module.attr("__version__") = GRAFT_VERSION_STRING;
  // A global that outlives the interpreter is no leak.
  nb::set_leak_warnings(false);

  const nb::object error =
      bind_error<graft::Error>(module, "Error", PyExc_RuntimeError,
                               "Bad input or misuse. The message is one line: the place, then the cause.");
  bind_error<graft::UsageError>(module, "UsageError", nb::make_tuple(error, nb::handle(PyExc_ValueError)),
                                "Arguments contradict each other, or one has a value that is never valid.");
  bind_error<graft::CheckError>(module, "CheckError", error,
                                "A check found a difference, or could compare nothing.");
  bind_error<graft::ConversionError>(
      module, "ConversionError", error,
      "The model has nodes that the format cannot express. The message lists them.");
  bind_reports(module);
  bind_model(module);
  bind_jobs(module);
  bind_session(module);
  bind_recipes(module);
  module.def("_command", command, "arguments"_a);
}
