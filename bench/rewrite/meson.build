sources = files('main.cpp', 'with_graft.cpp')
peers = []

# Debian's libmlir-19-dev. Linked statically, which is MLIR's faster form.
llvm = '/usr/lib/llvm-19'
if get_option('rewrite_peers').contains('mlir')
  libraries = ['-L' + llvm / 'lib']
  foreach part : ['TransformUtils', 'Rewrite', 'RewritePDL', 'PDLToPDLInterp', 'PDLInterpDialect', 'PDLDialect', 'Pass',
                  'Analysis', 'InferTypeOpInterface', 'SideEffectInterfaces', 'ControlFlowInterfaces',
                  'FunctionInterfaces', 'CallInterfaces', 'IR', 'Support']
    libraries += '-lMLIR' + part
  endforeach
  sources += files('peers/mlir.cpp')
  peers += declare_dependency(compile_args: ['-DGRAFT_WITH_MLIR', '-DNDEBUG', '-isystem', llvm / 'include'],
    link_args: libraries + '-lLLVM-19')
endif

# Needs -Dcmake_prefix_path to name the cmake folder of the openvino Python package.
if get_option('rewrite_peers').contains('openvino')
  sources += files('peers/openvino.cpp')
  peers += declare_dependency(compile_args: '-DGRAFT_WITH_OPENVINO',
    dependencies: dependency('OpenVINO', method: 'cmake', modules: 'openvino::runtime', include_type: 'system'))
endif

benchmark('rewrite', executable('rewrite_bench', sources, dependencies: [graft_dep, benchmark_dep, peers]),
  args: '--benchmark_counters_tabular=true', timeout: 600)
