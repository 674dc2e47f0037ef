sources = files('files.cpp', 'shape.cpp', 'tensor.cpp', 'type_list.cpp')
extra_dependencies = [allocations_dep]
