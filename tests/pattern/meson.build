sources = files('matcher.cpp')
