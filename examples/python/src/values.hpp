#pragma once

// Names, words and records between Python and C++.

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <filesystem>
#include <graft/toolkit/usage_error.hpp>
#include <thread>

namespace binding {

namespace nb = nanobind;
using namespace nb::literals;

template <class Object = nb::object>
Object owned(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal<Object>(result);
}

/// A model's names need not be UTF-8, so they cross as file names do.
inline nb::str text_of(std::string_view bytes) {
  return owned<nb::str>(
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "surrogateescape"));
}

inline std::string name_of(nb::handle text) {
  if (!nb::isinstance<nb::str>(text))
    throw nb::type_error(("a name must be a str, not " + std::string(nb::repr(text).c_str())).c_str());
  const auto bytes = owned<nb::bytes>(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
  return {bytes.c_str(), bytes.size()};
}

inline std::vector<nb::str> texts_of(const std::vector<std::string>& lines) {
  std::vector<nb::str> texts(lines.size());
  std::transform(lines.begin(), lines.end(), texts.begin(), text_of);
  return texts;
}

inline std::vector<std::string> names_of(const std::vector<nb::str>& texts) {
  std::vector<std::string> names(texts.size());
  std::transform(texts.begin(), texts.end(), names.begin(), name_of);
  return names;
}

inline bool is_path(PyObject* object) { return PyUnicode_Check(object) || nb::hasattr(object, "__fspath__"); }

struct Path : nb::object {
  NB_OBJECT_DEFAULT(Path, object, "str | os.PathLike[str]", is_path)
};

inline std::filesystem::path path_of(nb::handle path) {
  PyObject* encoded = nullptr;
  PyUnicode_FSConverter(path.ptr(), static_cast<void*>(&encoded));
  return owned<nb::bytes>(encoded).c_str();
}

/// A getter for a member that may hold a model's names.
template <class Record>
auto text_in(std::string Record::* member) {
  return [member](const Record& record) { return text_of(record.*member); };
}

/// The value that an argument's word stands for.
template <class Value>
Value chosen(const std::string& argument, const std::string& word,
             std::initializer_list<std::pair<const char*, Value>> choices) {
  std::string words;
  for (const auto& [name, value] : choices) {
    if (word == name) return value;
    words.append(words.empty() ? "" : ", ").append(name);
  }
  throw graft::UsageError(argument + " must be one of " + words + ", not '" + word + "'");
}

/// A class whose `repr` shows its properties.
template <class Record>
nb::class_<Record> record(nb::module_& module, const char* name, const char* doc) {
  return nb::class_<Record>(module, name, doc).def("__repr__", [name](nb::handle_t<Record> self) {
    nb::list parts;
    const nb::object members = self.type().attr("__dict__");
    for (const nb::handle key : members) {
      if (nb::hasattr(members[key], "fget")) parts.append(nb::str("{}={!r}").format(key, self.attr(key)));
    }
    return nb::str("{}({})").format(name, nb::str(", ").attr("join")(parts));
  });
}

/// Python ends a daemon thread that asks for the GIL at exit by unwinding it, which C++ frames do not
/// survive. Such a thread sleeps instead, as it does from Python 3.14 on.
class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() {
    try {
      PyEval_RestoreThread(thread_);
    } catch (...) {
      while (true) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

/// `action` must touch no Python object.
auto without_gil(const auto& action) {
  const ReleasedGil released;
  return action();
}

inline nb::bytes bytes_of(const std::vector<std::byte>& bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

inline void warn_of(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) nb::module_::import_("warnings").attr("warn")(text_of(warning));
}

}  // namespace binding
