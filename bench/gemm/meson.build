openblas_dep = dependency('openblas', required: build_benchmarks, include_type: 'system')
if openblas_dep.found()
  benchmark('gemm', executable('gemm_bench', 'against_openblas.cpp',
      dependencies: [graft_dep, benchmark_dep, openblas_dep]),
    args: '--benchmark_counters_tabular=true', timeout: 600)
endif
