sources = files('graph.cpp', 'manager.cpp')
