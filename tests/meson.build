doctest_dep = dependency('doctest', required: build_tests, include_type: 'system')
if not doctest_dep.found()
  subdir_done()
endif

test_includes = include_directories('.')
doctest_main = static_library('doctest_main', 'support/main.cpp',
  dependencies: doctest_dep, override_options: ['optimization=0'])

test_evaluators_dep = declare_dependency(link_with: static_library('test_evaluators', 'support/evaluators.cpp',
  cpp_args: ['-D_GLIBCXX_ASSERTIONS'], include_directories: test_includes, dependencies: graft_dep,
  override_options: ['optimization=0']))

# Each folder's meson.build sets `sources`, and may change the other variables reset here.
# Tests are unoptimised by default, because compiling them takes far longer than running them.
foreach suite : ['core', 'mlgo', 'gemm', 'tuning', 'ir', 'ops', 'eval', 'pattern', 'rewrite', 'passes', 'formats',
                 'chef', 'runtime', 'testing']
  optimization = '0'
  extra_dependencies = []
  subdir(suite)
  suite_tests = executable(suite + '_tests', sources,
    cpp_pch: 'support/pch/common.hpp',
    cpp_args: ['-D_GLIBCXX_ASSERTIONS'],
    include_directories: test_includes,
    dependencies: [graft_dep, doctest_dep, extra_dependencies],
    link_with: doctest_main,
    override_options: as_one_file + ('optimization=' + optimization))
  test(suite, suite_tests, timeout: 600)
endforeach

subdir('gemm/opencl')
