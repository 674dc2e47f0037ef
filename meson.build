project('graft', 'cpp',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'warning_level=3', 'optimization=2', 'debug=false', 'strip=true'])

cpp = meson.get_compiler('cpp')

# Of Boost, only Hana's headers are used. Recent versions of Meson find no Boost where it has only headers.
boost_dep = dependency('boost', include_type: 'system', required: not cpp.has_header('boost/hana.hpp'))
# Engines and Sessions start threads, which older C libraries need a flag for.
graft_dep = declare_dependency(
  include_directories: include_directories('include'),
  dependencies: [boost_dep, dependency('threads')])
meson.override_dependency('graft', graft_dep)
install_subdir('include/graft', install_dir: get_option('includedir'))

build_cli = get_option('cli').disable_auto_if(meson.is_subproject())
build_tests = get_option('tests').disable_auto_if(meson.is_subproject())
build_benchmarks = get_option('benchmarks').disable_auto_if(meson.is_subproject())

# A target's sources are compiled as one file, since parsing the headers is most of the cost.
as_one_file = ['unity=on', 'unity_size=64']

subdir('examples/package/compiled')
subdir('examples/package')
subdir('examples')
subdir('tests')
subdir('bench')

if not meson.is_subproject()
  summary({
    'The compiled library (-Dcompiled)': graft_compiled_dep.found(),
    'The command (-Dcli)': is_variable('graft_command'),
    'Tests (-Dtests)': doctest_dep.found(),
    'Benchmarks (-Dbenchmarks)': benchmark_dep.found(),
  }, bool_yn: true)
endif
