sources = files('cleanup.cpp', 'fusions.cpp', 'random_pipelines.cpp', 'simplify.cpp', 'weight_folding.cpp')
extra_dependencies = compiled_dep
