if build_cli.disabled() and build_tests.disabled()
  subdir_done()
endif

subdir('cli')
subdir('tuning')
subdir('own_kernel')

# Unoptimised, because they take far longer to compile than to run.
quick = ['optimization=0']
if get_variable('has_protozero', false)
  small_model_maker = executable('small_model', 'small_model.cpp', dependencies: graft_dep, override_options: quick,
    build_by_default: false)
endif
# The interop tests run these.
foreach source : graft_compiled_dep.found() ? ['three_lines.cpp', 'vendor_command.cpp', 'new_chip.cpp',
                                               'generate.cpp'] : []
  executable(source.split('.')[0], source, dependencies: graft_compiled_dep, override_options: quick,
    build_by_default: not build_tests.disabled())
endforeach
if build_tests.disabled()
  subdir_done()
endif

test('example-first-rule', executable('first_rule', 'first_rule.cpp', dependencies: graft_dep, override_options: quick))
test('example-edit-graph', executable('edit_graph', 'edit_graph.cpp', dependencies: graft_dep, override_options: quick))
test('example-rule-tour', executable('rule_tour', 'rule_tour.cpp', dependencies: engine_dep, override_options: quick))
test('example-own-routine',
  executable('own_routine', 'own_routine.cpp', dependencies: engine_dep, override_options: quick))
test('example-own-backend',
  executable('own_backend', 'own_backend.cpp', dependencies: engine_dep, override_options: quick))
test('example-partition', executable('partition', 'partition.cpp', dependencies: graft_dep, override_options: quick))
if has_protozero
  small_model = custom_target(output: 'small_model.onnx', command: [small_model_maker, '@OUTPUT@'])
  test('example-embed', executable('embed', 'embed.cpp', dependencies: engine_dep, override_options: quick),
    args: small_model)
  if graft_compiled_dep.found()
    test('example-load-and-run',
      executable('load_and_run', 'load_and_run.cpp', dependencies: graft_compiled_dep, override_options: quick),
      args: small_model)
    executable('to_tflite', 'to_tflite.cpp', dependencies: graft_compiled_dep, override_options: quick)
  endif
endif
test('example-recipes',
  executable('recipes', 'recipes.cpp', dependencies: has_flatbuffers ? engine_dep : disabler(), override_options: quick))

example_pugixml_dep = dependency('pugixml', required: false, include_type: 'system')
if has_protozero and has_flatbuffers and example_pugixml_dep.found()
  test('example-formats',
    executable('formats', 'formats.cpp', dependencies: [engine_dep, example_pugixml_dep], override_options: quick),
    workdir: meson.current_build_dir())
  test('example-custom-op',
    executable('custom_op', 'custom_op.cpp', dependencies: [graft_dep, example_pugixml_dep], override_options: quick),
    workdir: meson.current_build_dir())
endif

subdir('gemm')
