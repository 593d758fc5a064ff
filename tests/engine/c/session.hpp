// An estimator and two frames, made through the C interface.
#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>

#include "mvfield/mvfield.h"
#include "tests/support/footage.hpp"
#include "tests/support/picture.hpp"

namespace mvfield::test {

/// Frees a handle. `&owned` is where a function stores one.
template <class Handle, void (*release)(Handle*)>
class Owned {
 public:
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { reset(); }

  void reset() { release(std::exchange(handle_, nullptr)); }
  operator Handle*() const { return handle_; }
  Handle** operator&() {
    reset();
    return &handle_;
  }

 private:
  Handle* handle_ = nullptr;
};

using OwnedOptions = Owned<mvfield_options, mvfield_options_free>;
using OwnedEstimator = Owned<mvfield_estimator, mvfield_estimator_free>;
using OwnedFrame = Owned<mvfield_frame, mvfield_frame_free>;
using OwnedField = Owned<mvfield_field, mvfield_field_free>;
using OwnedBuffer = Owned<mvfield_buffer, mvfield_buffer_free>;
using OwnedAnalyser = Owned<mvfield_analyser, mvfield_analyser_free>;

template <class Struct>
constexpr Struct sized(Struct value = {}) {
  value.struct_size = sizeof value;
  return value;
}

inline testing::AssertionResult ok(mvfield_status status) {
  if (status == MVFIELD_OK) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << status << ": " << mvfield_last_error();
}

inline testing::AssertionResult refused(mvfield_status status, const std::string& words) {
  const std::string message = mvfield_last_error();
  if (status == MVFIELD_INVALID_ARGUMENT && message.find(words) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "status " << status << ": " << message;
}

inline constexpr Format kFormat{{136, 72}, 8, Chroma::yuv420};
inline constexpr auto kCFormat =
    sized<mvfield_format>({.width = 136, .height = 72, .chroma = MVFIELD_CHROMA_420});

inline Picture shot(int frame) {
  return Picture(render(kFormat, {.motion = {3.25, -2}, .noise = 1}, frame), {Stride::negative});
}

inline mvfield_picture c_picture(const Picture& picture) {
  auto result = sized<mvfield_picture>();
  for (int i = 0; const PlaneView plane : picture.view().planes) {
    result.planes[i++] = {plane.data, plane.stride};
  }
  return result;
}

struct Session {
  explicit Session(std::initializer_list<std::pair<const char*, const char*>> given = {}) {
    EXPECT_TRUE(ok(mvfield_options_create(&options)));
    EXPECT_TRUE(ok(mvfield_options_set(options, "backend", "cpu")));
    for (const auto& [name, value] : given) {
      EXPECT_TRUE(ok(mvfield_options_set(options, name, value)));
    }
    EXPECT_TRUE(ok(mvfield_estimator_create(&kCFormat, options, &estimator)));
    EXPECT_TRUE(ok(mvfield_prepare(estimator, &picture, &frame)));
    EXPECT_TRUE(ok(mvfield_prepare(estimator, &reference_picture, &reference)));
    pair = sized<mvfield_pair>({.frame = frame, .reference = reference});
  }

  mvfield_status estimate() { return mvfield_estimate(estimator, &pair, 1, &field); }

  Picture now = shot(1);
  Picture before = shot(0);
  mvfield_picture picture = c_picture(now);
  mvfield_picture reference_picture = c_picture(before);
  OwnedOptions options;
  OwnedEstimator estimator;
  OwnedFrame frame;
  OwnedFrame reference;
  mvfield_pair pair{};
  OwnedField field;
};

}  // namespace mvfield::test
