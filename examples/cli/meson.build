cli11_dep = dependency('CLI11', required: build_cli, include_type: 'system')
json_dep = dependency('nlohmann_json', required: build_cli, include_type: 'system')
pugixml_dep = dependency('pugixml', required: build_cli, include_type: 'system')
if not (cli11_dep.found() and json_dep.found() and pugixml_dep.found() and has_protozero and has_flatbuffers)
  subdir_done()
endif

# Arguments and printing are slow to compile and take no time to run.
cli_front = static_library('cli_front', 'main.cpp', 'output.cpp', 'table_output.cpp', 'mlgo.cpp', 'cook.cpp',
  'pass_plan.cpp', 'other_passes.cpp', 'explain.cpp', 'input_shapes.cpp',
  cpp_args: '-DFMT_HEADER_ONLY',
  dependencies: [graft_dep, cli11_dep, json_dep, chefs_dep],
  override_options: ['optimization=0'])

# Without OpenCL, `graft tune --device opencl` says that it is missing.
cli_opencl_dep = dependency('OpenCL', required: false, include_type: 'system')
cli_has_opencl = cli_opencl_dep.found() and cpp.has_header('CL/opencl.hpp', dependencies: cli_opencl_dep)
cli_opencl = static_library('cli_opencl', 'tune_opencl.cpp',
  cpp_args: cli_has_opencl ? ['-DGRAFT_CLI_OPENCL'] : [],
  dependencies: [graft_dep, cli_has_opencl ? cli_opencl_dep : []],
  override_options: ['optimization=1'])

graft_command = executable('graft', 'model_file.cpp', 'onnx_file.cpp', 'tflite_file.cpp', 'openvino_file.cpp',
  'opt.cpp', 'check.cpp', 'simplify.cpp', 'run.cpp', 'show.cpp',
  'tune.cpp', 'tune_model.cpp', 'tune_narrow.cpp',
  link_with: cli_opencl,
  link_whole: cli_front,
  dependencies: [compiled_dep, pugixml_dep],
  install: true)
