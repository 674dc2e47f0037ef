# compare.py loads one module for each library. None is built unless the benchmark is asked for.
openmp_dep = dependency('openmp', required: false)
gemm_python = find_program('python3', required: false)
if not openmp_dep.found() or not gemm_python.found()
  subdir_done()
endif

# g++ 12 warns of its own AVX-512 intrinsics where Eigen uses them.
for_this_processor = cpp.get_supported_arguments('-O3', '-march=native', '-ffp-contract=fast', '-DNDEBUG',
  '-Wno-maybe-uninitialized')
contenders = {
  'graft': graft_dep,
  'openblas': dependency('openblas', required: false, include_type: 'system'),
  'blis': cpp.find_library('blis', has_headers: 'blis.h', required: false),
  'onednn': cpp.find_library('dnnl', has_headers: 'oneapi/dnnl/dnnl.hpp', required: false),
  'mkl': cpp.find_library('mkl_rt', has_headers: 'cblas.h', required: false),
  'eigen': dependency('eigen3', required: false, include_type: 'system'),
  'peak': declare_dependency(),
}

gemm_modules = []
foreach name, contender_dep : contenders
  if contender_dep.found()
    gemm_modules += shared_module('gemm_' + name, 'with_' + name + '.cpp',
      cpp_args: name in ['eigen', 'peak'] ? for_this_processor : [],
      dependencies: [contender_dep, name == 'graft' ? [] : openmp_dep],
      gnu_symbol_visibility: 'hidden',
      build_by_default: false)
  endif
endforeach

alias_target('gemm-modules', gemm_modules)
run_target('compare-gemm',
  command: [gemm_python, files('compare.py'), gemm_modules, '--json', meson.project_build_root() / 'gemm.json'])
