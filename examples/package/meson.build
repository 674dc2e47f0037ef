# What lets pkg-config and CMake find the installed headers. Both files name them relative to their own place, so the
# prefix can be moved, unless a folder was given outside it.
datadir = get_option('datadir')
includedir = get_option('includedir')
if import('fs').is_absolute(datadir)
  includes_from_data = get_option('prefix') / includedir
else
  includes_from_data = includedir
  foreach _ : datadir.split('/')
    includes_from_data = '..' / includes_from_data
  endforeach
endif

package = {
  'VERSION': meson.project_version(),
  'PKG_CONFIG_INCLUDEDIR': '${pcfiledir}/..' / includes_from_data,
  'CMAKE_INCLUDEDIR': '${CMAKE_CURRENT_LIST_DIR}/../..' / includes_from_data,
}
foreach file, folder : {'graft.pc': 'pkgconfig', 'graft-config.cmake': 'cmake/graft',
                        'graft-config-version.cmake': 'cmake/graft'}
  configure_file(input: file + '.in', output: file, configuration: package, install_dir: datadir / folder)
endforeach
