#include "io/mvf/writer.hpp"

#include "io/text.hpp"

namespace mvfield::io {

std::string mvf_start(const MvfHeader& header) {
  return std::string(mvf::kFileSignature) + mvf::record_bytes(mvf::kHead, header.lines());
}

MvfWriter::MvfWriter(const std::string& path, const MvfHeader& header)
    : layout_(header.layout()), file_(path) {
  const std::string start = mvf_start(header);
  file_.append({start});
  index_.end = start.size();
}

MvfWriter::MvfWriter(const std::string& path, const MvfReader& earlier)
    : layout_(earlier.header().layout()),
      file_(path, earlier.index().end),
      index_(earlier.index()) {}

void MvfWriter::write(const FrameFields& fields) {
  collect_rows(fields, layout_, rows_);
  write(rows_);
}

void MvfWriter::write(const FrameRows& frame) { copy(frame.frame, encoder_.encode(frame)); }

void MvfWriter::copy(std::int64_t frame, std::string_view body) {
  const std::string record = mvf::record_bytes(mvf::kFrame, body);
  if (!index_.add(frame, index_.end, index_.end + record.size())) {
    reject("{} cannot take frame {} as its next; write every frame, in order", file_.path(), frame);
  }
  file_.append({record});
}

void MvfWriter::finish() {
  file_.append({mvf::tail_bytes(index_)});
  file_.close();
}

}  // namespace mvfield::io
