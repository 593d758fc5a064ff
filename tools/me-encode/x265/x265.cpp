
#include "tools/me-encode/x265/x265.hpp"

#include <chrono>
#include <condition_variable>
#include <span>
#include <thread>

#include "io/files/text.hpp"
#include "tools/me-encode/x265/checker.hpp"
#include "tools/me-encode/x265/parameters.hpp"
#include "tools/me-encode/x265/records.hpp"

namespace mvfield::encode {
namespace {

std::string_view bytes_of(const x265_nal* units, std::uint32_t count) {
  std::size_t size = 0;
  for (const x265_nal& unit : std::span(units, count)) size += unit.sizeBytes;
  return {reinterpret_cast<const char*>(units->payload), size};
}

using Handle = std::unique_ptr<x265_encoder, void (*)(x265_encoder*)>;

/// x265 waits for ever for a thread of its own that could not start. So while it is slow to open,
/// this tries to start one too, and if that throws, run_program() ends the program with the reason.
void watch_for_lack_of_threads(const std::stop_token& opened) {
  constexpr std::chrono::milliseconds kPatience{500};
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any woken;
  while (!woken.wait_for(lock, opened, kPatience, [&] { return opened.stop_requested(); })) {
    std::thread([] {}).join();
  }
}

Handle open(const x265_api& api, x265_param parameters, int threads, const Format& format) {
  const std::string pool = threads == 1 ? "none" : std::to_string(threads);
  if (threads > 0) set_text(parameters.numaPools, pool.c_str());
  const std::jthread watchdog(watch_for_lack_of_threads);
  Handle encoder(api.encoder_open(&parameters), api.encoder_close);
  if (encoder) return encoder;
  // It gives its reason only to its log.
  io::fail(
      "x265 cannot start on {}; it may lack memory or threads, so lower --threads or scale "
      "the video down",
      io::describe(format));
}

std::string headers_of(const x265_api& api, const Handle& encoder) {
  x265_nal* units = nullptr;
  std::uint32_t count = 0;
  if (api.encoder_headers(encoder.get(), &units, &count) <= 0) throw std::bad_alloc();
  return std::string(bytes_of(units, count));
}

/// The encoder changes some of the settings that it was opened with.
x265_param adjusted_parameters(const x265_api& api, const Handle& encoder) {
  x265_param parameters{};
  api.param_default(&parameters);
  api.encoder_parameters(encoder.get(), &parameters);
  return parameters;
}

}  // namespace

class X265::State {
 public:
  State(const Request& request, const Format& format, const io::VideoInfo& info)
      : api_(api_for(format)),
        format_(format),
        settings_(settings_for(api_, request, format, info)),
        checker_(settings_.rules),
        encoder_(open(api_, settings_.parameters, request.execution.threads, format)),
        headers_(headers_of(api_, encoder_)),
        records_(adjusted_parameters(api_, encoder_), format.size) {}

  const EncoderSettings& settings() const { return settings_; }
  const std::string& headers() const { return headers_; }

  void start(const io::Image& image, const Coding& coding) {
    checker_.check(coding);
    x265_picture input = picture_of(image, coding);
    started_ = {coding.number, coding.type};
    call(&input);
  }

  CodedFrame finish() {
    if (started_.bytes.empty()) call(nullptr);
    if (started_.bytes.empty()) fail();
    return started_;
  }

 private:
  [[noreturn]] void fail() const {
    io::fail("x265 failed on frame {}; check the free memory", started_.number);
  }

  void call(x265_picture* input) {
    x265_picture output;
    api_.picture_init(&settings_.parameters, &output);
    x265_nal* units = nullptr;
    std::uint32_t count = 0;
    const int frames = encode_picture(api_, encoder_.get(), &units, &count, input, &output);
    if (frames < 0) fail();
    if (frames == 0 || count == 0) return;
    started_.bytes = bytes_of(units, count);
    started_.reconstruction = image_of(output);
  }

  x265_picture picture_of(const io::Image& image, const Coding& coding) {
    x265_picture picture;
    api_.picture_init(&settings_.parameters, &picture);
    picture.bitDepth = format_.depth;
    picture.pts = coding.number;
    picture.forceqp = coding.qp + 1;
    picture.analysisData = records_.of(coding);
    for (std::size_t plane = 0; plane < io::plane_count(format_); ++plane) {
      picture.planes[plane] = const_cast<void*>(image.view.planes[plane].data);
      picture.stride[plane] = static_cast<int>(image.view.planes[plane].stride);
    }
    return picture;
  }

  io::Image image_of(const x265_picture& picture) const {
    io::Image image{{format_.size, api_.bit_depth, format_.chroma}};
    for (std::size_t plane = 0; plane < io::plane_count(format_); ++plane) {
      image.view.planes[plane] = {picture.planes[plane], picture.stride[plane]};
    }
    return image;
  }

  const x265_api& api_;
  Format format_;
  EncoderSettings settings_;
  Checker checker_;
  Handle encoder_;
  std::string headers_;
  Records records_;
  CodedFrame started_;
};

X265::X265(const Request& request, const Format& format, const io::VideoInfo& info)
    : state_(std::make_unique<State>(request, format, info)) {}
X265::~X265() = default;

const Rules& X265::rules() const { return state_->settings().rules; }
const io::VideoInfo& X265::info() const { return state_->settings().info; }
const std::vector<std::string>& X265::notes() const { return state_->settings().notes; }
const std::string& X265::headers() const { return state_->headers(); }

void X265::start(const io::Image& image, const Coding& coding) { state_->start(image, coding); }
CodedFrame X265::finish() { return state_->finish(); }

}  // namespace mvfield::encode
