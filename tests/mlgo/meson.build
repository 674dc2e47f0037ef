sources = files('compile.cpp', 'corpus.cpp', 'read.cpp', 'render.cpp', 'thresholds.cpp', 'token_stream.cpp',
  'train.cpp', 'tree.cpp')
extra_dependencies = declare_dependency(compile_args: '-DGRAFT_SOURCE_ROOT="@0@"'.format(meson.project_source_root()))

test('mlgo-compile-time', find_program('check_compile_time'),
  args: [meson.project_source_root(), cpp.cmd_array()], timeout: 300)

mlgo_clang = find_program('clang++-19', required: false)
if mlgo_clang.found()
  test('mlgo-compile-time-clang', find_program('check_compile_time'),
    args: [meson.project_source_root(), mlgo_clang.full_path()], timeout: 300)
endif
