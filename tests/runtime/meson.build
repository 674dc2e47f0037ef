sources = files('session.cpp')
extra_dependencies = [compiled_dep, dependency('threads')]
