if graft_compiled_dep.found() and not build_cli.disabled()
  graft_command = executable('graft', 'main.cpp', dependencies: graft_compiled_dep, install: true)
endif
