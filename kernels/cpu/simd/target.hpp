// This folder is compiled once for each instruction set, in a namespace of that name, by a file in
// ../isa that first defines one of the MVFIELD_FOR macros.
//
// Only code between MVFIELD_BEGIN_SIMD and MVFIELD_END_SIMD, after all includes, may use the set. A
// compiler flag would instead let it into that file's copy of every shared inline function, and
// the linker may pick that copy for the whole program.
#pragma once

#ifdef __aarch64__
#include <arm_neon.h>
#else
// GCC 12 takes the undefined operands within its own AVX-512 intrinsics for mistakes.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

#if defined(MVFIELD_FOR_SSE41)
#define MVFIELD_ISA sse41
#define MVFIELD_TARGET "sse4.1"
#define MVFIELD_REGISTER_BYTES 16
#elif defined(MVFIELD_FOR_AVX2)
#define MVFIELD_ISA avx2
#define MVFIELD_TARGET "avx2,bmi,bmi2,lzcnt,popcnt"
#define MVFIELD_REGISTER_BYTES 32
#elif defined(MVFIELD_FOR_AVX512)
#define MVFIELD_ISA avx512
#define MVFIELD_TARGET "avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,lzcnt,popcnt"
#define MVFIELD_REGISTER_BYTES 64
#elif defined(MVFIELD_FOR_AVX512_MODEL)  // For tests: the kernels of AVX-512 on pairs of registers.
#define MVFIELD_ISA avx512_model
#define MVFIELD_TARGET "avx2,bmi,bmi2,lzcnt,popcnt"
#define MVFIELD_REGISTER_BYTES 32
#define MVFIELD_WIDE_BYTES 64
#elif defined(MVFIELD_FOR_NEON)
#define MVFIELD_ISA neon
#ifdef __clang__
#define MVFIELD_TARGET "dotprod"
#else
#define MVFIELD_TARGET "arch=armv8.2-a+dotprod"
#endif
#define MVFIELD_REGISTER_BYTES 16
#endif

#ifndef MVFIELD_WIDE_BYTES
#define MVFIELD_WIDE_BYTES MVFIELD_REGISTER_BYTES
#endif

// clang-format off
#define MVFIELD_TEXT(...) #__VA_ARGS__
#define MVFIELD_QUOTED(...) MVFIELD_TEXT(__VA_ARGS__)
#define MVFIELD_PRAGMA(...) _Pragma(MVFIELD_TEXT(__VA_ARGS__))
#ifdef __clang__
#define MVFIELD_BEGIN_SIMD MVFIELD_PRAGMA(clang attribute push(__attribute__((target(MVFIELD_TARGET))), apply_to = function))
#define MVFIELD_END_SIMD MVFIELD_PRAGMA(clang attribute pop)
#else
#define MVFIELD_BEGIN_SIMD MVFIELD_PRAGMA(GCC push_options) MVFIELD_PRAGMA(GCC target(MVFIELD_TARGET))
#define MVFIELD_END_SIMD MVFIELD_PRAGMA(GCC pop_options)
#endif
// clang-format on
