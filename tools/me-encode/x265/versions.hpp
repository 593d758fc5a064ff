// x265's header, and all that differs between its releases from 3.5 on.
#pragma once

#include <x265.h>

#include <cstdint>
#include <cstdio>

namespace mvfield::encode {

/// `words` must outlive the parameters. 4.1 made arrays of what had been pointers.
inline void set_text(const char*& member, const char* words) { member = words; }
template <std::size_t kSize>
void set_text(char (&member)[kSize], const char* words) {
  std::snprintf(member, kSize, "%s", words);
}

/// x265_encoder_encode(), which in 4.0 alone takes a pointer for each layer.
inline int encode_picture(const x265_api& api, x265_encoder* encoder, x265_nal** units,
                          std::uint32_t* count, x265_picture* input, x265_picture* output) {
#if X265_BUILD >= 210 && X265_BUILD < 213
  x265_picture* layers[MAX_SCALABLE_LAYERS] = {output};
  return api.encoder_encode(encoder, units, count, input, layers);
#else
  return api.encoder_encode(encoder, units, count, input, output);
#endif
}

}  // namespace mvfield::encode
