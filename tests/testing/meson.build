sources = files('checks.cpp')
extra_dependencies = compiled_dep
