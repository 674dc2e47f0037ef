# The heavy parts of the library, compiled once for the command, the examples and the tests.
openmp_dep = dependency('openmp', required: false)
extern_dep = declare_dependency(
  compile_args: ['-DGRAFT_EXTERN_EVALUATORS', '-DGRAFT_EXTERN_PASSES', '-DGRAFT_EXTERN_RUNTIME', '-DGRAFT_EXTERN_GEMM',
                 '-DGRAFT_EXTERN_GEMM_QASYMM8'],
  dependencies: [graft_dep, openmp_dep])

# g++ 12 vectorises the evaluators' loops only at -O3.
vectorised = get_option('optimization') == '2' ? ['optimization=3'] : []
compiled_libraries = [
  static_library('passes', 'passes.cpp', dependencies: extern_dep),
  static_library('evaluators', 'evaluators.cpp', dependencies: graft_dep, override_options: vectorised),
  static_library('kernels', 'kernels.cpp', dependencies: [graft_dep, openmp_dep]),
  static_library('runtime', 'runtime.cpp', dependencies: extern_dep),
]
compiled_dep = declare_dependency(dependencies: extern_dep, link_with: compiled_libraries)

has_flatbuffers = cpp.has_header('flatbuffers/verifier.h', required: build_cli.enabled())
chefs_dep = not has_flatbuffers ? disabler() : declare_dependency(
  compile_args: '-DGRAFT_EXTERN_CHEFS',
  link_with: static_library('chefs', 'chefs.cpp', dependencies: graft_dep))
