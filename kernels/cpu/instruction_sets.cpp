#include "kernels/cpu/tuned.hpp"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

#include <string>

#include "mvfield/error.hpp"

namespace mvfield::kernels::cpu {
namespace {

struct Offer {
  Simd simd;
  const InstructionSet& (*set)();
  bool supported;
  bool advisable = true;
};

/// The best comes first.
std::vector<Offer> find_offers() {
  std::vector<Offer> offers;
#ifdef __x86_64__
  __builtin_cpu_init();
  // Every processor with these also has LZCNT and POPCNT.
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                    __builtin_cpu_supports("bmi2");
#ifdef MVFIELD_ALL_SIMD
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  // Those from before VBMI2 lower their clock for AVX-512, and would slow the caller's code too.
  offers.push_back({Simd::avx512, avx512_set, avx512, __builtin_cpu_supports("avx512vbmi2") != 0});
#endif
  // Zen 1 has vector units of 16 bytes, and `fast` gains 6% there.
  offers.push_back({Simd::avx2, __builtin_cpu_is("znver1") ? narrow_avx2_set : avx2_set, avx2});
#ifdef MVFIELD_ALL_SIMD
  offers.push_back({Simd::sse41, sse41_set, __builtin_cpu_supports("sse4.1") != 0});
#endif
#elif defined(__aarch64__) && defined(__ARM_FEATURE_DOTPROD)
  offers.push_back({Simd::neon, neon_set, true});
#elif defined(__aarch64__) && defined(__linux__)
  offers.push_back({Simd::neon, neon_set, (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0});
#endif
  offers.push_back({Simd::portable, portable_set, true});
  return offers;
}

const Offer* offer_of(Simd simd) {
  static const std::vector<Offer> offers = find_offers();
  const auto found = std::ranges::find_if(offers, [&](const Offer& offer) {
    return offer.supported && (simd == Simd::automatic ? offer.advisable : offer.simd == simd);
  });
  return found == offers.end() ? nullptr : &*found;
}

std::string title_of(Simd simd) {
  if (simd == Simd::sse41) return "SSE4.1";
  if (simd == Simd::avx2) return "AVX2";
  return simd == Simd::avx512 ? "AVX-512" : "NEON with dot products";
}

}  // namespace

bool is_supported(Simd simd) { return offer_of(simd) != nullptr; }

const InstructionSet& instruction_set(Simd simd) {
  if (const Offer* offer = offer_of(simd)) return offer->set();
  throw BackendError("this processor or build has no " + title_of(simd) + "; set simd to auto");
}

}  // namespace mvfield::kernels::cpu
