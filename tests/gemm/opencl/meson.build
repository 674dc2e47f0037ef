# Meson reports a test that exits with 77 as skipped. The executable does so where there is no device.
shell = find_program('sh')
skip = ['-c', 'echo "skipped: needs $0"; exit 77']

opencl_loader_dep = dependency('OpenCL', required: false, include_type: 'system')
if not opencl_loader_dep.found() or not cpp.has_header('CL/opencl.hpp', dependencies: opencl_loader_dep)
  test('opencl', shell, args: [skip, 'ocl-icd-opencl-dev and opencl-clhpp-headers'])
  subdir_done()
endif

opencl_test_settings = {
  'include_directories': test_includes,
  'dependencies': [graft_dep, doctest_dep, opencl_loader_dep, dependency('threads')],
  'override_options': as_one_file + 'optimization=0',
}
opencl_tests = executable('opencl_tests',
  'bytes.cpp', 'device.cpp', 'floats.cpp', 'main.cpp', 'packing.cpp', 'portability.cpp', 'selection.cpp',
  cpp_args: '-D_GLIBCXX_ASSERTIONS', cpp_pch: 'pch/bindings.hpp', kwargs: opencl_test_settings)
opencl_cache = {'POCL_CACHE_DIR': meson.current_build_dir() / 'pocl-cache', 'GRAFT_OPENCL_CACHE': ''}
# The driver does not free all that it allocates.
test('opencl', opencl_tests, env: opencl_cache + {'ASAN_OPTIONS': 'detect_leaks=0'}, suite: 'unit', timeout: 900)
unit_tests += opencl_tests

session_tests = executable('opencl_session_tests', 'main.cpp', '../../runtime/opencl.cpp',
  cpp_args: '-D_GLIBCXX_ASSERTIONS', kwargs: opencl_test_settings + {
    'dependencies': [engine_dep, allocations_dep, doctest_dep, opencl_loader_dep]})
test('opencl-session', session_tests, env: opencl_cache + {'ASAN_OPTIONS': 'detect_leaks=0'}, suite: 'unit', timeout: 900)
unit_tests += session_tests

test('opencl-without-driver', opencl_tests, args: ['--no-skip', '--test-case=without a driver*'],
  env: {'GRAFT_TEST_WITHOUT_DEVICE': '1', 'OCL_ICD_VENDORS': meson.current_source_dir() / 'pch', 'OCL_ICD_FILENAMES': ''})

clang = find_program('clang-19', 'clang', required: false)
if clang.found()
  test('opencl-clang', opencl_tests, args: ['--no-skip', '--test-case=clang*'],
    env: {'GRAFT_TEST_WITHOUT_DEVICE': '1', 'GRAFT_TEST_CLANG': clang.full_path()}, timeout: 300)
else
  test('opencl-clang', shell, args: [skip, 'clang'])
endif

oclgrind = find_program('oclgrind', required: false)
if oclgrind.found()
  test('opencl-oclgrind', shell,
    args: [files('oclgrind.sh'), oclgrind.full_path(), '--check-api', '--data-races', '--uniform-writes', opencl_tests,
           '--test-suite=kernels'],
    env: {'GRAFT_TEST_RANDOM_KERNELS': '10', 'GRAFT_OPENCL_CACHE': ''}, timeout: 900)
else
  test('opencl-oclgrind', shell, args: [skip, 'oclgrind'])
endif
