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
                 'legalize', 'chef', 'runtime', 'testing']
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
  set_variable(suite + '_tests', suite_tests)
endforeach

# Meson reports a test that exits with 77 as skipped.
test('mlgo-corpus', find_program('sh'),
  args: ['-c', '[ -d "$0" ] || { echo "skipped: needs $0"; exit 77; }; exec "$@"',
         meson.project_source_root() / '../shared/data/mlgo', mlgo_tests, '--no-skip', '--test-case=the corpus*'])

# The suites again, as on each processor whose best instruction set is a lower one. The case left out forces each set.
lower_sets = {'x86_64': ['avx2', 'avx512', 'avx512-bf16'], 'aarch64': ['neon', 'neon-fp16', 'neon-dot', 'neon-bf16']}
foreach cap : ['portable'] + lower_sets.get(host_machine.cpu_family(), [])
  foreach suite : ['gemm', 'tuning', 'runtime']
    test(suite + '-up-to-' + cap, get_variable(suite + '_tests'), args: '--test-case-exclude=every variant*',
      env: {'GRAFT_MAX_ISA': cap}, suite: 'capped', timeout: 600)
  endforeach
endforeach

subdir('gemm/opencl')
alias_target('unit-tests', unit_tests)
