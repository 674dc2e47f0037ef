# pip starts here, and Meson cannot enter a folder above its project, so this names the library's sources itself.
project('graft', 'cpp', version: '0.1.0', meson_version: '>=1.3.0',
  default_options: ['cpp_std=c++20', 'warning_level=3'])

cpp = meson.get_compiler('cpp')
python = import('python').find_installation(pure: false)

# What is not header-only is linked in or put beside the module, so that the wheel needs no system package.
linked = [dependency('threads')]
foreach name : ['pugixml', 'minizip']
  linked += dependency(name, static: true, include_type: 'system')
endforeach
library_flags = ['-DFMT_HEADER_ONLY']
opencl_loader = run_command(cpp.cmd_array(), '-print-file-name=libOpenCL.so.1', check: false).stdout().strip()
if import('fs').is_absolute(opencl_loader) and cpp.has_header('CL/opencl.hpp')
  linked += declare_dependency(link_args: [opencl_loader, '-Wl,-rpath,$ORIGIN'])
  library_flags += '-DGRAFT_WITH_OPENCL'
  install_data(opencl_loader, follow_symlinks: true, install_dir: python.get_install_dir() / 'graft')
endif

headers = declare_dependency(compile_args: '-DGRAFT_COMPILED', include_directories: '../../include',
  dependencies: dependency('boost', include_type: 'system', required: not cpp.has_header('boost/hana.hpp')))
cpp.has_header('flatbuffers/verifier.h', required: true)
cpp.has_header('protozero/pbf_reader.hpp', required: true)

if get_option('prebuilt') != ''
  graft_compiled = cpp.find_library('graft-compiled', static: true,
    dirs: get_option('prebuilt') / 'examples/package/compiled')
else
  needs = [headers, linked]
  foreach name : ['CLI11', 'fmt', 'nlohmann_json']
    needs += dependency(name, include_type: 'system').partial_dependency(compile_args: true, includes: true)
  endforeach
  # g++ 12 vectorises the evaluators' loops only at -O3.
  levels = {'toolkit': 2, 'conversion': 2, 'catalogue': 2, 'runtime': 2, 'command': 2, 'passes': 2, 'kernels': 2,
            'run_options': 2, 'evaluators': 3, 'chefs': 2}
  units = []
  foreach unit, level : levels
    units += static_library(unit, '../package/compiled' / unit + '.cpp', cpp_args: library_flags, dependencies: needs,
      override_options: {'optimization': level.to_string()}, pic: true)
  endforeach
  graft_compiled = declare_dependency(link_whole: units)
endif

folders = run_command(python, '-c', 'import nanobind, numpy; print(*nanobind.__path__, numpy.get_include(), sep="\\n")',
  check: true).stdout().splitlines()
binding_headers = declare_dependency(dependencies: python.dependency().as_system(), compile_args: ['-DNDEBUG',
  '-isystem' + folders[0] / 'include', '-isystem' + folders[0] / 'ext/robin_map/include', '-isystem' + folders[1]])
nanobind = static_library('nanobind', folders[0] / 'src/nb_combined.cpp', cpp_args: ['-fno-strict-aliasing', '-w'],
  dependencies: binding_headers, gnu_symbol_visibility: 'hidden', pic: true)

python.extension_module('__init__', 'src/module.cpp', subdir: 'graft', install: true,
  dependencies: [headers, graft_compiled, linked, binding_headers], link_with: nanobind,
  link_args: cpp.get_supported_link_arguments('-s', '-Wl,--exclude-libs,ALL'))
python.install_sources('graft/__init__.pyi', 'graft/__main__.py', 'graft/backend.py', 'graft/py.typed', subdir: 'graft')
