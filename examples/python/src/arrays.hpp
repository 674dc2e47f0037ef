#pragma once

// Tensors and NumPy's arrays, which share their memory. NumPy's own API costs a tenth of what DLPack does for
// each array, and knows ml_dtypes' types.

#include "values.hpp"

// Python's header must come first.
#include <numpy/arrayobject.h>

#include <graft/toolkit/inputs.hpp>

namespace binding {

struct Dtype {
  graft::ElementType type;
  /// NumPy's number for it, or else its name in ml_dtypes.
  int number;
  const char* name = nullptr;
};

inline constexpr auto dtypes = [] {
  using enum graft::ElementType;
  return std::to_array<Dtype>({{f32, NPY_FLOAT32},
                               {i64, NPY_INT64},
                               {i32, NPY_INT32},
                               {u8, NPY_UINT8},
                               {i8, NPY_INT8},
                               {boolean, NPY_BOOL},
                               {f16, NPY_FLOAT16},
                               {f64, NPY_FLOAT64},
                               {i16, NPY_INT16},
                               {u16, NPY_UINT16},
                               {u32, NPY_UINT32},
                               {u64, NPY_UINT64},
                               {complex64, NPY_COMPLEX64},
                               {complex128, NPY_COMPLEX128},
                               {bf16, NPY_USERDEF, "bfloat16"},
                               {f8e4m3fn, NPY_USERDEF, "float8_e4m3fn"},
                               {f8e4m3fnuz, NPY_USERDEF, "float8_e4m3fnuz"},
                               {f8e5m2, NPY_USERDEF, "float8_e5m2"},
                               {f8e5m2fnuz, NPY_USERDEF, "float8_e5m2fnuz"}});
}();

/// At first use, so that the command starts without it.
inline void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

inline bool is_anything(PyObject* /*object*/) { return true; }

struct Array : nb::object {
  NB_OBJECT_DEFAULT(Array, object, "numpy.typing.NDArray[typing.Any]", is_anything)
};

/// No object for a type that NumPy lacks.
inline nb::object dtype_of(graft::ElementType type) {
  import_numpy();
  for (const Dtype& dtype : dtypes) {
    if (dtype.type != type) continue;
    if (dtype.name == nullptr) return owned(reinterpret_cast<PyObject*>(PyArray_DescrFromType(dtype.number)));
    return nb::module_::import_("numpy").attr("dtype")(nb::module_::import_("ml_dtypes").attr(dtype.name));
  }
  return {};
}

inline graft::ElementType element_type_of(PyArrayObject* array) {
  const int number = PyArray_TYPE(array);
  const nb::handle descriptor(reinterpret_cast<PyObject*>(PyArray_DESCR(array)));
  for (const Dtype& dtype : dtypes) {
    if (dtype.name == nullptr && dtype.number == number) return dtype.type;
  }
  for (const Dtype& dtype : dtypes) {
    if (dtype.name != nullptr ? name_of(descriptor.attr("name")) == dtype.name
                              : number < NPY_USERDEF && PyArray_EquivTypenums(number, dtype.number) != 0)
      return dtype.type;
  }
  throw graft::Error("graft takes no arrays of " + name_of(nb::str(descriptor)));
}

/// The array takes over the tensor's memory. What something else also holds, such as a weight or an input, is
/// copied, so that writing to an array changes nothing else.
inline std::optional<Array> array_of(graft::Tensor tensor) {
  if (!tensor) return {};
  nb::object dtype = dtype_of(tensor.element_type());
  if (!dtype) throw graft::Error("NumPy has no type for a tensor of " + tensor.describe());
  std::array<npy_intp, NPY_MAXDIMS> sizes;
  std::copy(tensor.extents().begin(), tensor.extents().end(), sizes.begin());
  const std::span bytes = tensor.bytes();
  const bool is_taken = tensor.owner().use_count() == 1 && tensor.is_aligned() && !bytes.empty();
  auto array = owned<Array>(PyArray_NewFromDescr(
      &PyArray_Type, reinterpret_cast<PyArray_Descr*>(dtype.release().ptr()), static_cast<int>(tensor.rank()),
      sizes.data(), nullptr, is_taken ? const_cast<std::byte*>(bytes.data()) : nullptr,
      is_taken ? NPY_ARRAY_CARRAY : 0, nullptr));
  auto* const made = reinterpret_cast<PyArrayObject*>(array.ptr());
  if (!is_taken) {
    std::copy(bytes.begin(), bytes.end(), static_cast<std::byte*>(PyArray_DATA(made)));
    return array;
  }
  const auto release = [](PyObject* capsule) {
    delete static_cast<graft::Tensor*>(PyCapsule_GetPointer(capsule, nullptr));
  };
  nb::object owner = owned(PyCapsule_New(new graft::Tensor(std::move(tensor)), nullptr, release));
  if (PyArray_SetBaseObject(made, owner.release().ptr()) < 0) throw nb::python_error();
  return array;
}

inline bool is_feed(PyObject* object) {
  return PyDict_Check(object) || PyList_Check(object) || PyTuple_Check(object) ||
         nb::isinstance(object, nb::module_::import_("collections.abc").attr("Mapping"));
}

struct Feed : nb::object {
  NB_OBJECT_DEFAULT(Feed, object,
                    "collections.abc.Mapping[str, numpy.typing.ArrayLike | None] | "
                    "collections.abc.Sequence[numpy.typing.ArrayLike | None]",
                    is_feed)
};

/// An InputIndex for Python's strings, which know their hashes and need no encoding.
class NameIndex : public graft::InputIndex {
 public:
  explicit NameIndex(const graft::Model& model) : InputIndex(model) {
    for (const graft::Parameter input : inputs()) places_[text_of(input.name())] = at(input.name());
  }

  std::size_t place_of(nb::handle name) const {
    PyObject* const place = PyDict_GetItem(places_.ptr(), name.ptr());
    return place != nullptr ? PyLong_AsSize_t(place) : at(name_of(name));
  }

 private:
  nb::dict places_;
};

/// A model's inputs, as views of arrays that this keeps alive.
class Inputs {
 public:
  Inputs(const Feed& feed, const NameIndex& index) : index_(index), tensors_(index.inputs().size()) {
    import_numpy();
    arrays_.reserve(tensors_.size());
    if (nb::isinstance<nb::list>(feed) || nb::isinstance<nb::tuple>(feed)) {
      const nb::tuple values(feed);
      if (values.size() > tensors_.size())
        throw graft::Error(std::to_string(values.size()) + " arrays are too many; " + index.choices());
      for (std::size_t i = 0; i < values.size(); ++i) give(i, values[i]);
    } else {
      const auto values = PyDict_CheckExact(feed.ptr()) ? nb::borrow<nb::dict>(feed) : dict_of(feed);
      for (const auto [name, value] : values) give(index.place_of(name), value);
    }
  }

  const std::vector<graft::Tensor>& tensors() const { return tensors_; }

 private:
  static nb::dict dict_of(nb::handle mapping) {
    nb::dict copy;
    copy.update(mapping);
    return copy;
  }

  void give(std::size_t place, nb::handle value) try {
    if (value.is_none()) return;
    if (tensors_[place]) throw graft::Error("it is given twice");
    // NumPy would stack the arrays of a sequence.
    if (nb::isinstance<nb::list>(value) &&
        index_.inputs()[place].element_type() == graft::ElementType::unknown)
      throw graft::Error("graft takes no sequences, only arrays");
    // NumPy copies only what is not an aligned row-major array in this machine's byte order.
    const bool fits =
        PyArray_CheckExact(value.ptr()) && PyArray_ISCARRAY_RO(reinterpret_cast<PyArrayObject*>(value.ptr()));
    arrays_.push_back(fits
                          ? nb::borrow(value)
                          : owned(PyArray_CheckFromAny(value.ptr(), nullptr, 0, 0,
                                                       NPY_ARRAY_CARRAY_RO | NPY_ARRAY_NOTSWAPPED, nullptr)));
    auto* const array = reinterpret_cast<PyArrayObject*>(arrays_.back().ptr());
    const std::span sizes(PyArray_DIMS(array), static_cast<std::size_t>(PyArray_NDIM(array)));
    const std::span bytes(static_cast<const std::byte*>(PyArray_DATA(array)),
                          static_cast<std::size_t>(PyArray_NBYTES(array)));
    tensors_[place] =
        graft::Tensor::share(element_type_of(array), {sizes.begin(), sizes.end()}, bytes, nullptr);
  } catch (const graft::Error& error) {
    throw error.within("input '" + std::string(index_.inputs()[place].name()) + "'");
  }

  const NameIndex& index_;
  std::vector<graft::Tensor> tensors_;
  std::vector<nb::object> arrays_;
};

}  // namespace binding
