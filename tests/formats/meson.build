sources = files('npy.cpp', 'onnx_files.cpp', 'onnx_graphs.cpp', 'onnx_opsets.cpp', 'onnx_support.cpp',
  'openvino.cpp',
  'tflite.cpp')
extra_dependencies = [engine_dep, dependency('pugixml', include_type: 'system')]
