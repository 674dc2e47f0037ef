sources = files('cpu.cpp', 'measure.cpp', 'problems.cpp')
extra_dependencies = engine_dep
