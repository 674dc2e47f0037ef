sources = files('checks.cpp', 'mutants.cpp')
extra_dependencies = engine_dep
