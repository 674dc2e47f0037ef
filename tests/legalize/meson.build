sources = files('legalize.cpp', 'layout.cpp', 'partition.cpp')
extra_dependencies = engine_dep

# The interop tests run it.
if graft_compiled_dep.found()
  executable('rule_driver', 'driver.cpp', dependencies: graft_compiled_dep, override_options: ['optimization=0'])
endif
