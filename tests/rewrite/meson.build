sources = files('drivers.cpp', 'rewriter.cpp')
