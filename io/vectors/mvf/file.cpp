#include "io/vectors/mvf/file.hpp"

#include "io/files/output_file.hpp"
#include "io/files/text.hpp"
#include "io/vectors/mvf/frame.hpp"

namespace mvfield::io {
namespace {

MvfHeader read_mvf_header(InputFile& file) {
  if (!starts_as_mvf(file)) {
    fail("{} is not an .mvf file; make one with 'me-cli estimate -o NAME.mvf'", file.name());
  }
  if (!file.remaining())
    fail("{} is a pipe, but .mvf is read by seeking; name a file", file.name());
  file.skip(mvf::kFileSignature.size());
  const auto head = mvf::read_record(file);
  if (!head || head->type != mvf::kHead) {
    fail("{} is damaged or truncated in its header; copy or write it again", file.name());
  }
  return {head->body, file.name()};
}

}  // namespace

bool starts_as_mvf(InputFile& file) {
  return file.peek(mvf::kFileSignature.size()) == mvf::kFileSignature;
}

MvfReader::MvfReader(InputFile file)
    : file_(std::move(file)), header_(read_mvf_header(file_)), index_{.end = file_.position()} {
  // A partial file may have been finished, but not yet have been on the disk when the power went.
  const bool partial = path().ends_with(kPartialSuffix);
  const auto tail = mvf::read_tail(file_);
  if (tail && !partial) {
    index_ = *tail;
  } else {
    scan();
  }
  finished_ = tail && tail->count == index_.count;
  if (finished_ || partial) return;
  fail(
      "{} is damaged or truncated {}; get the whole file, or add {} to its name to use what is "
      "left",
      file_.name(),
      index_.count == 0 ? "before its first frame" : text("after frame {}", end() - 1),
      kPartialSuffix);
}

void MvfReader::scan() {
  std::uint64_t offset = index_.end;
  file_.seek(offset);
  for (; const auto record = mvf::read_record(file_); offset = file_.position()) {
    if (record->type == mvf::kTail) return;
    if (record->type != mvf::kFrame) continue;
    const auto frame = mvf::decode_origin(record->body);
    if (!frame || !index_.add(frame->frame, offset, file_.position())) return;
  }
}

void MvfReader::go_to(std::int64_t frame) {
  if (!holds(frame)) {
    reject("{} has no frame {}; it holds {} from frame {}", file_.name(), frame, index_.count,
           first());
  }
  const std::int64_t entry = (frame - first()) / mvf::Index::kFramesPerEntry;
  const std::int64_t indexed = first() + entry * mvf::Index::kFramesPerEntry;
  if (next_ < indexed || next_ > frame) {
    file_.seek(index_.offsets[static_cast<std::size_t>(entry)]);
    next_ = indexed;
  }
  while (next_ < frame) {
    const auto type = mvf::skip_record(file_);
    if (!type) fail_as_damaged(next_);
    if (type == mvf::kFrame) ++next_;
  }
}

std::string MvfReader::body(std::int64_t frame) {
  go_to(frame);
  while (auto record = mvf::read_record(file_)) {
    if (record->type != mvf::kFrame) continue;
    const auto found = mvf::decode_origin(record->body);
    if (!found || found->frame != frame) break;
    ++next_;
    return std::move(record->body);
  }
  fail_as_damaged(frame);
}

FrameRows MvfReader::read(std::int64_t frame) {
  auto rows = mvf::decode_frame(body(frame), header_.layout());
  if (!rows) fail_as_damaged(frame);
  return std::move(*rows);
}

Origin MvfReader::origin(std::int64_t frame) { return mvf::decode_origin(body(frame))->origin; }

void MvfReader::fail_as_damaged(std::int64_t frame) {
  next_ = -1;
  fail("{} is damaged at frame {}; copy it again, or add {} to its name and use --resume",
       file_.name(), frame, kPartialSuffix);
}

std::string mvf_start(const MvfHeader& header) {
  return std::string(mvf::kFileSignature) + mvf::record_bytes(mvf::kHead, header.lines());
}

MvfWriter::MvfWriter(const std::string& path, const MvfHeader& header)
    : layout_(header.layout()), file_(path) {
  const std::string start = mvf_start(header);
  file_.append_later(start);
  index_.end = start.size();
}

MvfWriter::MvfWriter(const std::string& path, const MvfReader& earlier)
    : layout_(earlier.header().layout()),
      file_(path, earlier.index().end),
      index_(earlier.index()) {
  file_.begin();
}

Ending MvfWriter::encode(const FrameFields& fields) {
  thread_local FrameRows rows;  // Fresh memory would cost as much as the encoding.
  collect_rows(fields, layout_, rows);
  return encode(rows);
}

Ending MvfWriter::encode(const FrameRows& frame) {
  return [this, number = frame.frame,
          record = mvf::record_bytes(mvf::kFrame, mvf::encode_frame(frame, layout_))] {
    append(number, record);
  };
}

void MvfWriter::copy(std::int64_t frame, std::string_view body) {
  append(frame, mvf::record_bytes(mvf::kFrame, body));
}

void MvfWriter::append(std::int64_t frame, const std::string& record) {
  if (!index_.add(frame, index_.end, index_.end + record.size())) {
    reject("{} cannot take frame {} as its next; write every frame, in order", file_.path(), frame);
  }
  // A wrong command can fail at its first pairs, and must not cost what an earlier run has done.
  constexpr int kTrialFrames = 3;
  if (index_.count <= kTrialFrames) return file_.append_later(record);
  file_.append({record});
}

void MvfWriter::finish() {
  file_.append({mvf::tail_bytes(index_)});
  file_.close();
}

}  // namespace mvfield::io
