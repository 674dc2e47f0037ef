if build_cli.disabled() and build_tests.disabled()
  subdir_done()
endif

has_protozero = cpp.has_header('protozero/pbf_reader.hpp', required: build_cli.enabled())

# A target's sources are compiled as one file, since parsing the headers is most of the cost.
as_one_file = ['unity=on', 'unity_size=64']

subdir('compiled')
subdir('cli')
subdir('tuning')

# Unoptimised, because they take far longer to compile than to run.
quick = ['optimization=0']
if has_protozero
  small_model_maker = executable('small_model', 'small_model.cpp', dependencies: graft_dep, override_options: quick,
    build_by_default: false)
endif
if build_tests.disabled()
  subdir_done()
endif

test('example-first-rule', executable('first_rule', 'first_rule.cpp', dependencies: graft_dep, override_options: quick))
test('example-edit-graph', executable('edit_graph', 'edit_graph.cpp', dependencies: graft_dep, override_options: quick))
test('example-rule-tour', executable('rule_tour', 'rule_tour.cpp', dependencies: compiled_dep, override_options: quick))
if has_protozero
  small_model = custom_target(output: 'small_model.onnx', command: [small_model_maker, '@OUTPUT@'])
  test('example-embed', executable('embed', 'embed.cpp', dependencies: compiled_dep, override_options: quick),
    args: small_model)
endif
test('example-recipes',
  executable('recipes', 'recipes.cpp', dependencies: [graft_dep, chefs_dep], override_options: quick))

example_pugixml_dep = dependency('pugixml', required: false, include_type: 'system')
if has_protozero and has_flatbuffers and example_pugixml_dep.found()
  test('example-formats',
    executable('formats', 'formats.cpp', dependencies: [compiled_dep, example_pugixml_dep], override_options: quick),
    workdir: meson.current_build_dir())
  test('example-custom-op',
    executable('custom_op', 'custom_op.cpp', dependencies: [graft_dep, example_pugixml_dep], override_options: quick),
    workdir: meson.current_build_dir())
endif

subdir('gemm')
