sources = files('backend.cpp', 'control.cpp', 'free_space.cpp', 'layers.cpp', 'quantized.cpp', 'reshaping.cpp', 'sampling.cpp',
                'scalars.cpp', 'session.cpp', 'state.cpp', 'variants.cpp', 'vectors.cpp')
extra_dependencies = [engine_dep, allocations_dep, dependency('threads')]

if aarch64_cpp.found() and qemu.found()
  test('runtime-neon', qemu, timeout: 600, args: ['-cpu', 'cortex-a53', custom_target('runtime_neon',
    input: 'neon.cpp', output: 'runtime_neon', depfile: 'runtime_neon.d', build_by_default: true,
    command: [aarch64_cpp, '-std=c++20', '-O0', '-Wall', '-Wextra', '-Wpedantic', '-static',
              '-I' + meson.project_source_root() / 'include', '-MD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'])])
else
  test('runtime-neon', shell, args: [skip, 'g++-aarch64-linux-gnu and qemu-user'])
endif
