#pragma once

// The version, and what is compiled elsewhere.

#define GRAFT_VERSION_MAJOR 0
#define GRAFT_VERSION_MINOR 1
#define GRAFT_VERSION_PATCH 0
#define GRAFT_VERSION_STRING "0.1.0"
/// For comparing: 1.2.3 is 10203.
#define GRAFT_VERSION_NUMBER (GRAFT_VERSION_MAJOR * 10000 + GRAFT_VERSION_MINOR * 100 + GRAFT_VERSION_PATCH)

// GRAFT_COMPILED says that the program links the compiled library, which has every part that can be compiled
// once.
#ifdef GRAFT_COMPILED
#define GRAFT_EXTERN_CHEFS 1
#define GRAFT_EXTERN_EVALUATORS 1
#define GRAFT_EXTERN_GEMM 1
#define GRAFT_EXTERN_GEMM_BF16 1
#define GRAFT_EXTERN_GEMM_F16 1
#define GRAFT_EXTERN_GEMM_QASYMM8 1
#define GRAFT_EXTERN_GEMM_WEIGHTS 1
#define GRAFT_EXTERN_PASSES 1
#define GRAFT_EXTERN_RUNTIME 1
#endif
