if build_cli.disabled() and build_tests.disabled()
  subdir_done()
endif

has_protozero = cpp.has_header('protozero/pbf_reader.hpp', required: build_cli)

# The evaluators, default pipeline, kernels and runtime, compiled once for the command, the examples and the tests.
openmp_dep = dependency('openmp', required: false)
extern_dep = declare_dependency(
  compile_args: ['-DGRAFT_EXTERN_EVALUATORS', '-DGRAFT_EXTERN_PASSES', '-DGRAFT_EXTERN_RUNTIME',
                 '-DGRAFT_EXTERN_GEMM', '-DGRAFT_EXTERN_GEMM_QASYMM8'],
  dependencies: [graft_dep, openmp_dep])
compiled_libraries = [
  static_library('passes', 'compiled/passes.cpp', dependencies: extern_dep),
  # g++ 12 vectorises the evaluators' loops only at -O3.
  static_library('evaluators', 'compiled/evaluators.cpp', dependencies: graft_dep, override_options: ['optimization=3']),
  static_library('kernels', 'compiled/kernels.cpp', dependencies: [graft_dep, openmp_dep]),
  static_library('runtime', 'compiled/runtime.cpp', dependencies: extern_dep),
]
compiled_dep = declare_dependency(dependencies: extern_dep, link_with: compiled_libraries)

# A target's sources are compiled as one file, since parsing the headers is most of the cost.
as_one_file = ['unity=on', 'unity_size=64']

# Cooking and uncooking, compiled once for the command and the tests.
has_flatbuffers = cpp.has_header('flatbuffers/verifier.h', required: build_cli)
chefs_dep = not has_flatbuffers ? disabler() : declare_dependency(
  compile_args: '-DGRAFT_EXTERN_CHEFS',
  link_with: static_library('chefs', 'compiled/chefs.cpp', dependencies: graft_dep))

subdir('cli')
subdir('tuning')

# Unoptimised, because they take far longer to compile than to run.
quick = ['optimization=0']
test('example-first-rule', executable('first_rule', 'first_rule.cpp', dependencies: graft_dep, override_options: quick))
test('example-rule-tour', executable('rule_tour', 'rule_tour.cpp', dependencies: compiled_dep, override_options: quick))
if has_protozero
  small_model = custom_target(output: 'small_model.onnx', command: [
    executable('small_model', 'small_model.cpp', dependencies: graft_dep, override_options: quick), '@OUTPUT@'])
  test('example-embed', executable('embed', 'embed.cpp', dependencies: compiled_dep, override_options: quick),
    args: small_model)
  test('example-custom-op', executable('custom_op', 'custom_op.cpp', dependencies: graft_dep, override_options: quick))
endif
