# What lets pkg-config and CMake find what is installed. The files name it relative to their own place, so the prefix
# can be moved, unless a folder was given outside it.
datadir = get_option('datadir')
prefix_from_data = get_option('prefix')
if not import('fs').is_absolute(datadir)
  prefix_from_data = '.'
  foreach _ : datadir.split('/')
    prefix_from_data = prefix_from_data == '.' ? '..' : '..' / prefix_from_data
  endforeach
endif
includes_from_data = prefix_from_data / get_option('includedir')
libraries_from_data = prefix_from_data / get_option('libdir')

package = {
  'VERSION': meson.project_version(),
  'PKG_CONFIG_INCLUDEDIR': '${pcfiledir}/..' / includes_from_data,
  'CMAKE_INCLUDEDIR': '${CMAKE_CURRENT_LIST_DIR}/../..' / includes_from_data,
  'PKG_CONFIG_LIBDIR': '${pcfiledir}/..' / libraries_from_data,
  'CMAKE_LIBDIR': '${CMAKE_CURRENT_LIST_DIR}/../..' / libraries_from_data,
  'PKG_CONFIG_LINKS': ' -l'.join(['-lgraft-compiled'] + compiled_links),
  'CMAKE_LINKS': ';'.join(compiled_links),
}
files_to_install = {'graft.pc': 'pkgconfig', 'graft-config.cmake': 'cmake/graft',
                    'graft-config-version.cmake': 'cmake/graft'}
if graft_compiled_dep.found()
  files_to_install += {'graft-compiled.pc': 'pkgconfig'}
endif
foreach file, folder : files_to_install
  configure_file(input: file + '.in', output: file, configuration: package, install_dir: datadir / folder)
endforeach
