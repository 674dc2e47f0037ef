cli11_dep = dependency('CLI11', required: build_cli, include_type: 'system')
fmt_dep = dependency('fmt', required: build_cli, include_type: 'system')
json_dep = dependency('nlohmann_json', required: build_cli, include_type: 'system')
pugixml_dep = dependency('pugixml', required: build_cli, include_type: 'system')
minizip_dep = dependency('minizip', required: build_cli, include_type: 'system')
if not (cli11_dep.found() and fmt_dep.found() and json_dep.found() and pugixml_dep.found() and minizip_dep.found() and
        has_protozero and has_flatbuffers)
  subdir_done()
endif

# Arguments and printing are slow to compile and take no time to run.
cli_front = static_library('cli_front', 'main.cpp', 'output.cpp', 'table_output.cpp', 'mlgo.cpp', 'cook.cpp',
  'version.cpp',
  cpp_args: ['-DFMT_HEADER_ONLY', '-DGRAFT_VERSION="@0@"'.format(meson.project_version())],
  dependencies: [graft_dep, cli11_dep, json_dep, chefs_dep,
                 fmt_dep.partial_dependency(compile_args: true, includes: true)],
  override_options: as_one_file + 'optimization=0')

# So are the passes that run only on request. What they share with the others is linked from optimised code.
cli_passes = static_library('cli_passes', 'pass_plan.cpp', 'simplify.cpp', 'other_passes.cpp', 'explain.cpp',
  'input_shapes.cpp',
  dependencies: extern_dep,
  override_options: as_one_file + 'optimization=0')

cli_formats = static_library('cli_formats', 'model_file.cpp', 'onnx_file.cpp', 'tflite_file.cpp', 'openvino_file.cpp',
  dependencies: [extern_dep, pugixml_dep],
  override_options: as_one_file)

# Without OpenCL, `--device opencl` says that it is missing.
cli_opencl_dep = dependency('OpenCL', required: false, include_type: 'system')
cli_has_opencl = cli_opencl_dep.found() and cpp.has_header('CL/opencl.hpp', dependencies: cli_opencl_dep)
cli_opencl = static_library('cli_opencl', 'run_opencl.cpp', 'tune_opencl.cpp',
  cpp_args: cli_has_opencl ? ['-DGRAFT_CLI_OPENCL'] : [],
  dependencies: [graft_dep, cli_has_opencl ? cli_opencl_dep : []],
  override_options: as_one_file + 'optimization=1')

# The linker keeps the first copy of an inline function, so the optimised parts come first.
graft_command = executable('graft', 'opt.cpp', 'check.cpp', 'compare.cpp', 'input_options.cpp', 'run.cpp', 'show.cpp',
  'tune.cpp', 'tune_model.cpp', 'tune_narrow.cpp',
  link_whole: [compiled_libraries, cli_formats, cli_passes, cli_front],
  link_with: cli_opencl,
  dependencies: [extern_dep, pugixml_dep, minizip_dep],
  override_options: as_one_file,
  install: true)
