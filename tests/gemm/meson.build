sources = files('misuse.cpp', 'own_sets.cpp', 'packing.cpp', 'quantized.cpp', 'selection.cpp', 'threads.cpp',
  'variants.cpp', 'weights.cpp')
extra_dependencies = [engine_dep, allocations_dep, dependency('threads')]

test('gemm-modelled', executable('gemm_modelled', 'modelled.cpp', include_directories: test_includes,
    dependencies: engine_dep, override_options: ['optimization=1']),
  timeout: 600)

if host_machine.cpu_family() != 'x86_64'
  subdir_done()
endif

# Meson reports a test that exits with 77 as skipped.
shell = find_program('sh')
skip = ['-c', 'echo "skipped: needs $0"; exit 77']

if cpp.has_header('simde/x86/avx512/fmadd.h')
  test('gemm-emulated-avx512', executable('gemm_emulated_avx512', 'emulated_avx512.cpp',
      cpp_args: ['-Wno-psabi', '-mavx'],
      include_directories: test_includes,
      dependencies: graft_dep,
      override_options: ['optimization=0']),
    timeout: 600)
else
  test('gemm-emulated-avx512', shell, args: [skip, 'libsimde-dev'])
endif

aarch64_cpp = find_program('aarch64-linux-gnu-g++', required: false)
qemu = find_program('qemu-aarch64', required: false)
if aarch64_cpp.found() and qemu.found()
  neon_tests = custom_target('gemm_neon',
    input: 'neon.cpp', output: 'gemm_neon', depfile: 'gemm_neon.d', build_by_default: true,
    command: [aarch64_cpp, '-std=c++20', '-O2', '-Wall', '-Wextra', '-Wpedantic', '-static',
              '-I' + meson.project_source_root() / 'include', '-I' + meson.project_source_root() / 'tests',
              '-MD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'])
  # The Cortex-A53 is a baseline Armv8.0 core. The arguments are the first set to check, and those that must be found
  # from there on: for f32, f16, bf16 and bytes in turn.
  test('gemm-neon', qemu, timeout: 900,
    args: ['-cpu', 'cortex-a53', neon_tests, 'portable', 'portable neon portable neon portable neon portable neon'])
  test('gemm-neon-extensions', qemu, timeout: 900,
    args: ['-cpu', 'max,sve=off', neon_tests, 'neon-fp16', 'neon-fp16 neon-bf16 neon-dot neon-i8mm'])
  # Debian 12's QEMU gets SME's products of bytes wrong. .ci/setup installs a newer one if it can.
  new_qemu = find_program(meson.project_source_root() / '.cache/qemu/bin/qemu-execve-aarch64', required: false)
  foreach bytes : ['16', '32', '128']
    test('gemm-sve-' + bytes, qemu, timeout: 900,
      args: ['-cpu', 'max,sme=off,sve-default-vector-length=' + bytes, neon_tests, 'sve', 'sve sve'])
    if new_qemu.found()
      test('gemm-sme-' + bytes, new_qemu, timeout: 900,
        args: ['-cpu', 'max,sme-default-vector-length=' + bytes, neon_tests, 'sme', 'sme sme sme'])
    else
      test('gemm-sme-' + bytes, shell, args: [skip, 'micromamba, for a newer QEMU'])
    endif
  endforeach
else
  test('gemm-neon', shell, args: [skip, 'g++-aarch64-linux-gnu and qemu-user'])
endif
