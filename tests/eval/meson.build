sources = files('common_operators.cpp', 'equivalence.cpp', 'interpreter.cpp', 'operators.cpp')
sources += files('ov_normalization.cpp')
sources += files('ov_movement.cpp')
sources += files('ov_quantization.cpp')
extra_dependencies = [test_evaluators_dep]
