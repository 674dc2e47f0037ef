if build_tests.disabled()
  subdir_done()
endif

# From tuning to a compiled-in table. A real project tunes once, on the target, and keeps the .mlgo file.
if is_variable('graft_command') and not meson.is_cross_build()
  tuned_table = custom_target(input: 'shapes.csv', output: 'tuned.mlgo',
    command: [graft_command, 'tune', '--shapes', '@INPUT@', '-o', '@OUTPUT@'])
  tuned_header = custom_target(input: tuned_table, output: 'tuned.hpp',
    command: [graft_command, 'mlgo', 'embed', '@INPUT@', '-o', '@OUTPUT@', '--name', 'tuned'])
  test('example-compiled-in', executable('compiled_in', 'compiled_in.cpp', tuned_header,
    dependencies: graft_dep, override_options: ['optimization=0']))
endif

google_benchmark_dep = dependency('benchmark', required: false, include_type: 'system')
if google_benchmark_dep.found()
  test('example-own-variants', executable('own_variants', 'own_variants.cpp',
      dependencies: [graft_dep, google_benchmark_dep]),
    args: '--benchmark_min_time=0.001')
endif
