sources = files('computing.cpp', 'graphs.cpp', 'shaping.cpp')
