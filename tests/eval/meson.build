sources = files('common_operators.cpp', 'equivalence.cpp', 'interpreter.cpp', 'operators.cpp', 'ov_movement.cpp',
  'ov_normalization.cpp', 'ov_quantization.cpp')
extra_dependencies = engine_dep
