#pragma once

// The field numbers of onnx.proto that graft looks at. All other fields pass through.

#include <cstdint>

namespace graft::onnx::detail {

struct ModelField {
  enum : std::uint32_t {
    ir_version = 1,
    producer_name = 2,
    graph = 7,
    opset_import = 8,
    training_info = 20,
    functions = 25
  };
};

struct ImportField {
  enum : std::uint32_t { domain = 1, version = 2 };
};

struct GraphField {
  enum : std::uint32_t {
    node = 1,
    name = 2,
    initializer = 5,
    input = 11,
    output = 12,
    value_info = 13,
    quantization_annotation = 14,
    sparse_initializer = 15
  };
};

struct NodeField {
  enum : std::uint32_t {
    input = 1,
    output = 2,
    name = 3,
    op_type = 4,
    attribute = 5,
    doc_string = 6,
    domain = 7,
    overload = 8,
    metadata_props = 9
  };
};

struct AttributeField {
  enum : std::uint32_t {
    name = 1,
    real = 2,
    integer = 3,
    text = 4,
    tensor = 5,
    graph = 6,
    reals = 7,
    integers = 8,
    texts = 9,
    tensors = 10,
    graphs = 11,
    type_proto = 14,
    type = 20,
    reference = 21,
    sparse_tensor = 22,
    sparse_tensors = 23
  };
};

/// The values of an attribute's `type` field.
struct AttributeKind {
  enum : std::uint32_t { real = 1, integer, text, tensor, graph, reals, integers, texts, type_proto = 13 };
};

struct TensorField {
  enum : std::uint32_t {
    dims = 1,
    data_type = 2,
    segment = 3,
    float_data = 4,
    int32_data = 5,
    string_data = 6,
    int64_data = 7,
    name = 8,
    raw_data = 9,
    double_data = 10,
    uint64_data = 11,
    external_data = 13,
    data_location = 14
  };
};

struct SparseField {
  enum : std::uint32_t { values = 1, indices = 2 };
};

struct ValueField {
  enum : std::uint32_t { name = 1, type = 2 };
};

struct TypeField {
  enum : std::uint32_t { tensor = 1, sequence = 4 };
};

struct SequenceTypeField {
  enum : std::uint32_t { element_type = 1 };
};

struct TensorTypeField {
  enum : std::uint32_t { element_type = 1, shape = 2 };
};

struct ShapeField {
  enum : std::uint32_t { dim = 1 };
};

struct DimField {
  enum : std::uint32_t { value = 1, symbol = 2 };
};

struct EntryField {
  enum : std::uint32_t { key = 1, value = 2 };
};

struct AnnotationField {
  enum : std::uint32_t { tensor_name = 1, parameters = 2 };
};

struct TrainingField {
  enum : std::uint32_t { initialization = 1, algorithm = 2, initialization_binding = 3, update_binding = 4 };
};

struct FunctionField {
  enum : std::uint32_t {
    name = 1,
    input = 4,
    output = 5,
    node = 7,
    opset_import = 9,
    domain = 10,
    default_attribute = 11,
    value_info = 12,
    overload = 13
  };
};

}  // namespace graft::onnx::detail
