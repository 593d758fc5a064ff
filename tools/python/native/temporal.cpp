// The temporal filter, and the writing of the video that it makes.
#include <deque>

#include "io/files/paths.hpp"
#include "io/files/text.hpp"
#include "io/video/video.hpp"
#include "tools/python/native/bindings.hpp"

namespace mvfield::python {
namespace {

using Strengths = nb::ndarray<const std::uint8_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

class Temporal {
 public:
  /// A CRF makes it a prefilter.
  Temporal(const Options& machine, std::optional<double> sigma, int radius,
           std::optional<double> crf, int period, std::int64_t frames)
      : options_{crf ? Purpose::prefilter : Purpose::denoise, sigma, radius, crf.value_or(0),
                 period},
        execution_(machine.execution) {
    execution_.expected_pairs = 4 * frames * (crf ? 1 : radius);
    filter_.emplace(options_, execution_);
  }

  /// The caller's arrays are copied, so that it may use them again.
  void push(const Picture& picture, const std::optional<Strengths>& strengths) {
    if (!place_) {
      place_ = picture.place;
      filter_.emplace(options_, execution_for(execution_, picture.place));
    }
    if (picture.place != place_) io::reject("a frame is on another device; move them all to one");
    filter_.value().push({picture.image.format, picture.image.view},
                         strengths ? std::span(strengths->data(), strengths->size())
                                   : std::span<const std::uint8_t>());
    times_.push_back(picture.image.time);
  }

  void finish() { filter_.value().finish(); }

  std::optional<Picture> take() {
    const std::optional<FilteredFrame> filtered = filter_.value().take();
    if (!filtered) return std::nullopt;
    const SequenceFrame& frame = filtered->frame;
    const io::Timing time = times_.front();
    times_.pop_front();
    if (!pixels_) pixels_.emplace(filter_->estimator());
    return Picture{{frame.format, frame.picture, {}, frame.owner, time, *pixels_},
                   place_.value(),
                   place_ != Place{}};
  }

 private:
  TemporalOptions options_;
  Execution execution_;
  std::optional<TemporalFilter> filter_;
  std::optional<Place> place_;
  std::optional<PixelWork> pixels_;
  std::deque<io::Timing> times_;
};

class VideoOutput {
 public:
  VideoOutput(const std::string& path, const std::string& source, io::VideoInfo info,
              const std::string& codec, bool video_only) {
    io::check_clashes({&source, 1}, {&path, 1});
    info.codec = codec;
    info.extras.wanted = !video_only;
    writer_ = io::create_video(path, info);
  }

  void write(const Picture& picture) { writer_->write(frames_++, io::on_host(picture.image)); }

  std::vector<std::string> commit() {
    writer_->finish();
    writer_->commit();
    return writer_->notes();
  }

 private:
  std::unique_ptr<io::VideoWriter> writer_;
  std::int64_t frames_ = 0;
};

}  // namespace

void bind_temporal(nb::module_& module) {
  using Number = std::optional<double>;
  nb::class_<Temporal>(module, "Temporal")
      .def(nb::init<const Options&, Number, int, Number, int, std::int64_t>(), nb::arg("options"),
           nb::arg("sigma").none(), nb::arg("radius"), nb::arg("crf").none(), nb::arg("period"),
           nb::arg("frames"))
      .def("push", &Temporal::push, nb::arg("picture"), nb::arg("strengths").none(), WithoutGil())
      .def("finish", &Temporal::finish, WithoutGil())
      .def("take", &Temporal::take, WithoutGil());
  nb::class_<VideoOutput>(module, "VideoOutput")
      .def(nb::init<const std::string&, const std::string&, io::VideoInfo, const std::string&,
                    bool>())
      .def("write", &VideoOutput::write, WithoutGil())
      .def("commit", &VideoOutput::commit, WithoutGil());
}

}  // namespace mvfield::python
