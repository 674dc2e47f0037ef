test('example-gemm', executable('cpu', 'cpu.cpp', dependencies: engine_dep, override_options: quick))

write_table = executable('table', 'table.cpp', dependencies: graft_dep, override_options: quick)
small_table = custom_target(output: 'table.mlgo', command: [write_table, '@OUTPUT@'])
test('example-table', write_table, args: meson.current_build_dir() / 'again.mlgo')

example_opencl_dep = dependency('OpenCL', required: false, include_type: 'system')
if example_opencl_dep.found() and cpp.has_header('CL/opencl.hpp', dependencies: example_opencl_dep)
  test('example-opencl',
    executable('opencl', 'opencl.cpp', dependencies: [graft_dep, example_opencl_dep], override_options: quick),
    args: small_table, env: {'POCL_CACHE_DIR': meson.current_build_dir() / 'pocl-cache', 'GRAFT_OPENCL_CACHE': ''}, timeout: 120)
endif
