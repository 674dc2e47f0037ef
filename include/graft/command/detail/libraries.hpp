#pragma once

// These have template parameters named I, which <complex.h> defines.
#pragma push_macro("I")
#undef I
#include <fmt/format.h>
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>
#pragma pop_macro("I")
