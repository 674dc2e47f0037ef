bench_opencl_dep = dependency('OpenCL', required: build_benchmarks, include_type: 'system')
clblast_dep = dependency('clblast', required: build_benchmarks, include_type: 'system')
if bench_opencl_dep.found() and clblast_dep.found() and cpp.has_header('CL/opencl.hpp', required: build_benchmarks)
  benchmark('opencl', executable('opencl_bench', 'against_clblast.cpp',
      dependencies: [graft_dep, benchmark_dep, bench_opencl_dep, clblast_dep]),
    args: '--benchmark_counters_tabular=true', timeout: 600)
endif
