if build_tests.disabled() or meson.is_cross_build() or not is_variable('graft_command') or not google_benchmark_dep.found()
  subdir_done()
endif

# From a micro-kernel to a model that runs on it. A real project trains once, on the target, and keeps the .mlgo file.
acme_trainer = executable('train', 'train.cpp', dependencies: [graft_compiled_dep, google_benchmark_dep])
acme_table = custom_target(output: 'acme.mlgo', command: [acme_trainer, '--benchmark_min_time=0.001', '@OUTPUT@'])
acme_header = custom_target(input: acme_table, output: 'acme_table.hpp',
  command: [graft_command, 'mlgo', 'embed', '@INPUT@', '-o', '@OUTPUT@', '--name', 'acme_table'])
acme_model = custom_target(input: 'net.recipe', output: 'net.tflite', build_by_default: true,
  command: [graft_command, 'cook', '@INPUT@', '-o', '@OUTPUT@'])
test('example-own-kernel', executable('run', 'run.cpp', acme_header, dependencies: graft_compiled_dep,
    override_options: ['optimization=0']),
  args: acme_model)
