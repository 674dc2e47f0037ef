benchmark_dep = dependency('benchmark', required: build_benchmarks, include_type: 'system')
if not benchmark_dep.found()
  subdir_done()
endif
subdir('gemm')
subdir('opencl')
subdir('rewrite')
if graft_compiled_dep.found()
  executable('decode_bench', 'runtime/decode.cpp', dependencies: graft_compiled_dep, build_by_default: false)
endif
benchmark('edits', executable('edits_bench', 'edits.cpp', dependencies: [graft_dep, benchmark_dep]))
executable('catalogue_sweep_bench', 'catalogue_sweep.cpp', dependencies: [graft_dep, benchmark_dep], build_by_default: false)
