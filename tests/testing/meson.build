sources = files('checks.cpp')
extra_dependencies = engine_dep
