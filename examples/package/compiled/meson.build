# The library's heavy parts, compiled once.
graft_compiled_dep = dependency('', required: false)
compiled_links = []
is_required = get_option('compiled').enabled() or build_cli.enabled()
is_wanted = is_required or (get_option('compiled').auto() and not build_cli.disabled())
if build_cli.enabled() and get_option('compiled').disabled()
  error('the command needs the compiled library')
elif not is_wanted and build_tests.disabled()
  subdir_done()
endif

with_compiled_dep = declare_dependency(compile_args: '-DGRAFT_COMPILED', dependencies: graft_dep)
has_protozero = cpp.has_header('protozero/pbf_reader.hpp', required: is_required)
has_flatbuffers = cpp.has_header('flatbuffers/verifier.h', required: is_required)

# The unit tests need only these. g++ 12 vectorises the evaluators' loops only at -O3.
engine_parts = [
  static_library('engine', 'runtime.cpp', 'passes.cpp', 'kernels.cpp', has_flatbuffers ? 'chefs.cpp' : [],
    dependencies: with_compiled_dep, pic: true, build_by_default: false),
  static_library('evaluators', 'evaluators.cpp', dependencies: with_compiled_dep, pic: true, build_by_default: false,
    override_options: get_option('optimization') == '2' ? ['optimization=3'] : []),
]
engine_dep = declare_dependency(dependencies: with_compiled_dep, link_with: engine_parts)
if not is_wanted
  subdir_done()
endif

libraries = {}
foreach name : ['pugixml', 'minizip', 'CLI11', 'fmt', 'nlohmann_json']
  libraries += {name: dependency(name, required: is_required, include_type: 'system')}
  if not libraries[name].found() or not has_protozero or not has_flatbuffers
    subdir_done()
  endif
endforeach
linked = [libraries['pugixml'], libraries['minizip']]
compiled_links = ['pugixml', 'minizip']
compiled_flags = ['-DFMT_HEADER_ONLY']

# Without OpenCL, `--device opencl` says that it is missing.
opencl_loader_dep = dependency('OpenCL', required: false, include_type: 'system')
if opencl_loader_dep.found() and cpp.has_header('CL/opencl.hpp', dependencies: opencl_loader_dep)
  linked += opencl_loader_dep
  compiled_links += 'OpenCL'
  compiled_flags += '-DGRAFT_WITH_OPENCL'
endif

compiled_library = static_library('graft-compiled', 'catalogue.cpp', 'conversion.cpp', 'toolkit.cpp', 'run_options.cpp',
  'command.cpp', cpp_args: compiled_flags,
  dependencies: [with_compiled_dep, linked, libraries['CLI11'], libraries['nlohmann_json'],
                 libraries['fmt'].partial_dependency(compile_args: true, includes: true)],
  link_whole: engine_parts, pic: true, install: not meson.is_subproject())
graft_compiled_dep = declare_dependency(dependencies: [with_compiled_dep, linked], link_with: compiled_library)
meson.override_dependency('graft-compiled', graft_compiled_dep)
