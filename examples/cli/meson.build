cli11_dep = dependency('CLI11', required: build_cli, include_type: 'system')
json_dep = dependency('nlohmann_json', required: build_cli, include_type: 'system')
if not (cli11_dep.found() and json_dep.found() and has_protozero)
  subdir_done()
endif

# Arguments and printing are slow to compile and take no time to run.
cli_front = static_library('cli_front', 'main.cpp', 'output.cpp',
  cpp_args: '-DFMT_HEADER_ONLY',
  dependencies: [graft_dep, cli11_dep, json_dep],
  override_options: ['optimization=0'])

graft_command = executable('graft', 'model_file.cpp', 'opt.cpp', 'run.cpp', 'show.cpp',
  link_whole: cli_front,
  dependencies: compiled_dep,
  install: true)
