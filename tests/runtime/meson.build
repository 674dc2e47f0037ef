sources = files('layers.cpp', 'session.cpp', 'vectors.cpp')
extra_dependencies = [compiled_dep, dependency('threads')]
