#include "tools/me-cli/jobs.hpp"

#include <algorithm>

#include "io/files/text.hpp"

namespace mvfield::cli {

Window::Window(Clip clip, std::int64_t lifetime)
    : reader_(std::move(clip.reader)), lifetime_(lifetime), next_(clip.first) {}

SharedPicture Window::at(std::int64_t number) {
  for (; next_ <= number; ++next_) {
    auto image = reader_->read();
    if (!image) return nullptr;
    pictures_.push_back(
        std::make_shared<Picture>(Picture{std::move(*image), next_, next_ + lifetime_}));
  }
  return number < 0
             ? nullptr
             : pictures_.at(static_cast<std::size_t>(number - next_ + std::ssize(pictures_)));
}

void Window::drop_before(std::int64_t number) {
  while (!pictures_.empty() && pictures_.front()->number < number) pictures_.pop_front();
}

JobSource::JobSource(const Request& request, Clips clips)
    : request_(request),
      least_offset_(std::ranges::min(request.offsets)),
      input_(std::move(clips.input), clips.reference.reader ? 0 : std::max(-least_offset_, 0)),
      next_(request.start) {
  if (clips.reference.reader) reference_.emplace(std::move(clips.reference), -least_offset_);
  if (const SharedPicture first = input_.at(next_)) {
    format_ = first->image.format;
  } else if (input_.length_so_far() == 0) {
    io::fail("the input has no frames; check the program that wrote it");
  } else {
    io::fail("--start {} is past the end of the input; its last frame is {}", next_,
             input_.length_so_far() - 1);
  }
}

void JobSource::add_reference(Job& job, const SharedPicture& reference) const {
  if (!reference) return;
  const Format& ours = job.frame->image.format;
  const Format& theirs = reference->image.format;
  if (theirs.size != ours.size) {
    ++job.misfits;
    return;
  }
  if (theirs != ours) {
    io::fail("frame {} is {}, but its reference {} is {}; convert them to one pixel format", next_,
             io::describe(ours), reference->number, io::describe(theirs));
  }
  job.references.push_back(reference);
  job.fields.pairs.push_back({reference->number});
  job.fields.origin.links.push_back({reference->number, reference->image.fingerprint});
}

std::optional<Job> JobSource::next() {
  if (next_ == request_.start + request_.frames) return std::nullopt;
  Job job{.frame = input_.at(next_), .fields = {.frame = next_}};
  if (!job.frame) return std::nullopt;
  const io::Image& image = job.frame->image;
  job.fields.origin = {image.format.size, image.format.depth, image.fingerprint};
  const bool needs_previous = !request_.stats.empty();
  if (needs_previous) job.previous = input_.at(next_ - 1);
  Window& references = reference_ ? *reference_ : input_;
  for (const int offset : request_.offsets) add_reference(job, references.at(next_ + offset));

  ++next_;
  if (reference_) reference_->drop_before(next_ + least_offset_);
  input_.drop_before(next_ + std::min(reference_ ? 0 : least_offset_, needs_previous ? -1 : 0));
  return job;
}

}  // namespace mvfield::cli
