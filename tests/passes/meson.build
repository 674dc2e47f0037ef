sources = files('cleanup.cpp', 'fusions.cpp', 'random_pipelines.cpp', 'simplify.cpp', 'weight_folding.cpp')
sources += files('catalogue_options.cpp')
extra_dependencies = engine_dep
