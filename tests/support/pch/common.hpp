// Precompiled for each test suite. It holds no graft header, so that an edit rebuilds only its users.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/type.hpp>
#include <boost/hana/unpack.hpp>
#include <charconv>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <ostream>
#include <random>
#include <span>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>
