sources = files('drivers.cpp', 'rewriter.cpp', 'richer_patterns.cpp')
