#pragma once

// The attributes that let a function use x86's newer instructions.

#if defined(__x86_64__)
#include <immintrin.h>

#define GRAFT_AVX2 [[gnu::target("avx2,fma,f16c")]]
// A test on a processor without AVX-512 defines GRAFT_EMULATE_AVX512 and supplies the intrinsics itself.
#if defined(GRAFT_EMULATE_AVX512)
#define GRAFT_AVX512
#else
#define GRAFT_AVX512 [[gnu::target("avx512f,fma,f16c")]]
#endif
#endif
