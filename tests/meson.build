doctest_dep = dependency('doctest', required: build_tests, include_type: 'system')
if not doctest_dep.found()
  subdir_done()
endif

test_includes = include_directories('.')
doctest_main = static_library('doctest_main', 'support/main.cpp',
  dependencies: doctest_dep, override_options: ['optimization=0'])

allocations_dep = declare_dependency(link_whole: static_library('allocations', 'support/allocations.cpp',
  include_directories: test_includes))

# Each folder's meson.build sets `sources`, and may set `extra_dependencies`.
# Tests are unoptimised, because compiling them takes far longer than running them.
unit_tests = []
foreach suite : ['core', 'mlgo', 'gemm', 'tuning', 'ir', 'ops', 'eval', 'pattern', 'rewrite', 'passes', 'formats',
                 'chef', 'runtime', 'testing']
  extra_dependencies = []
  subdir(suite)
  suite_tests = executable(suite + '_tests', sources,
    cpp_pch: 'support/pch/common.hpp',
    cpp_args: ['-D_GLIBCXX_ASSERTIONS'],
    include_directories: test_includes,
    dependencies: [graft_dep, doctest_dep, extra_dependencies],
    link_with: doctest_main,
    override_options: as_one_file + 'optimization=0')
  test(suite, suite_tests, suite: 'unit', timeout: 600)
  unit_tests += suite_tests
endforeach

subdir('gemm/opencl')
alias_target('unit-tests', unit_tests)
