// Code between these two macros may use AVX2. It goes in namespace avx2, after all includes.
//
// A compiler flag would instead let wide instructions into this file's copy of every shared inline
// function, and the linker may pick that copy for the whole program.
#pragma once

#include <immintrin.h>

// clang-format off
#ifdef __clang__
#define MVFIELD_BEGIN_AVX2 _Pragma("clang attribute push(__attribute__((target(\"avx2,bmi,bmi2,lzcnt,popcnt\"))), apply_to = function)")
#define MVFIELD_END_AVX2 _Pragma("clang attribute pop")
#else
#define MVFIELD_BEGIN_AVX2 _Pragma("GCC push_options") _Pragma("GCC target(\"avx2,bmi,bmi2,lzcnt,popcnt\")")
#define MVFIELD_END_AVX2 _Pragma("GCC pop_options")
#endif
// clang-format on
