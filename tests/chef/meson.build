sources = files('chefs.cpp', 'files.cpp', 'fillers.cpp', 'mistakes.cpp', 'models.cpp', 'syntax.cpp', 'uncook.cpp')
extra_dependencies = declare_dependency(
  compile_args: '-DGRAFT_SOURCE_ROOT="@0@"'.format(meson.project_source_root()), dependencies: chefs_dep)
