sources = files('chefs.cpp', 'files.cpp', 'fillers.cpp', 'mistakes.cpp', 'models.cpp', 'syntax.cpp', 'uncook.cpp')
# Without the second, reading a FlexBuffer integer needs the compiled library, in case it is a string.
extra_dependencies = declare_dependency(
  compile_args: ['-DGRAFT_SOURCE_ROOT="@0@"'.format(meson.project_source_root()), '-DFLATBUFFERS_LOCALE_INDEPENDENT=0'],
  dependencies: engine_dep)
