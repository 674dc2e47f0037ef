sources = files('equivalence.cpp', 'interpreter.cpp', 'operators.cpp')
extra_dependencies = [test_evaluators_dep]
