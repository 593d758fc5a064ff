
#include "io/vectors/mvf/convert.hpp"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <map>
#include <memory>
#include <optional>

#include "io/files/paths.hpp"
#include "io/files/program.hpp"
#include "io/files/text.hpp"
#include "io/vectors/mvf/file.hpp"

namespace mvfield::io {
namespace {

struct Part {
  std::string path;
  std::int64_t first = 0;
  std::int64_t end = 0;
};

/// The parts that hold frames, in order. Each is closed again, since there may be thousands.
std::vector<Part> survey(std::span<const std::string> paths, Conversion& result) {
  std::vector<Part> parts;
  for (const std::string& path : paths) {
    const MvfReader part(path);
    if (const std::string change = part.header().difference(result.header); !change.empty()) {
      fail("{} was made with {} as {} was; join only the parts of one job", path, change, paths[0]);
    }
    if (!part.finished()) {
      result.notes.push_back(
          text("{} is unfinished, and holds {}", path, describe_frames(part.first(), part.end())));
    }
    if (part.end() > part.first()) parts.push_back({path, part.first(), part.end()});
  }
  if (parts.empty()) fail("{} holds no frame; finish it with --resume", paths[0]);
  std::ranges::stable_sort(parts, {}, &Part::first);
  return parts;
}

void check_for_gaps(const std::vector<Part>& parts) {
  std::string gaps;
  std::string cure;
  std::int64_t reached = parts.front().first;
  for (const Part& part : parts) {
    if (part.first > reached) {
      gaps += (gaps.empty() ? "" : ", ") + describe_frames(reached, part.first);
      cure += text("{}--start {} --frames {}", cure.empty() ? "" : ", and with ", reached,
                   part.first - reached);
    }
    reached = std::max(reached, part.end);
  }
  if (!gaps.empty()) fail("the parts leave a gap: {} missing; add a part made with {}", gaps, cure);
}

[[noreturn]] void fail_as_strangers(const std::string& part, const std::string& earlier) {
  fail("{} was made from another source than {}; join only the parts of one job", part, earlier);
}

void check_overlap(MvfReader& before, MvfReader& after) {
  for (std::int64_t frame = after.first(); frame < std::min(before.end(), after.end()); ++frame) {
    if (before.body(frame) != after.body(frame)) fail_as_strangers(after.path(), before.path());
  }
}

/// Two inputs can have one name, but a picture that two parts read then has two fingerprints.
class SharedPictures {
 public:
  explicit SharedPictures(const MvfHeader& header)
      : own_reference_(header.value("reference").empty()) {
    for (const std::string_view word : split(header.value("refs"), ',')) {
      const auto offset =
          std::clamp<std::int64_t>(parse_integer(word).value_or(0), -INT_MAX, INT_MAX);
      reach_ = std::max(reach_, 2 * std::abs(offset));
    }
  }

  /// Takes the frames in order.
  void check(const Part& part, MvfReader& reader, std::int64_t frame) {
    if (frame - part.first >= reach_ && part.end - frame > reach_) return;
    seen_.erase(seen_.begin(), seen_.lower_bound(frame - reach_));
    const Origin origin = reader.origin(frame);
    if (own_reference_) compare(frame, {&part, origin.samples});
    for (const Origin::Link& link : origin.links) compare(link.reference, {&part, link.samples});
  }

 private:
  struct Sighting {
    const Part* part;
    std::uint32_t samples;
  };

  void compare(std::int64_t picture, Sighting now) {
    const Sighting& first = seen_.try_emplace(picture, now).first->second;
    if (first.part != now.part && first.samples != now.samples) {
      fail_as_strangers(now.part->path, first.part->path);
    }
  }

  bool own_reference_;
  std::int64_t reach_ = 0;  ///< Frames that are further apart read no picture in common.
  std::map<std::int64_t, Sighting> seen_;
};

class Exports {
 public:
  Exports(std::span<const std::string> paths, const MvfHeader& header) {
    for (const std::string& path : paths) {
      if (is_mvf_path(path)) {
        auto writer = std::make_unique<MvfWriter>(path, header);
        copies_.push_back(writer.get());
        all_.push_back(std::move(writer));
      } else {
        all_.push_back(create_field_writer(path, header.layout()));
        others_.push_back(all_.back().get());
      }
    }
  }

  void add(MvfReader& part, std::int64_t frame) {
    const auto whole_frame = hold_interrupts();
    for (MvfWriter* writer : copies_) writer->copy(frame, part.body(frame));
    if (others_.empty() && !copies_.empty()) return;
    const FrameRows rows = part.read(frame);
    for (FieldWriter* writer : others_) writer->write(rows);
  }

  void commit() {
    const auto all_or_none = hold_interrupts();
    for (const auto& writer : all_) writer->finish();
    for (const auto& writer : all_) writer->commit();
  }

 private:
  std::vector<std::unique_ptr<FieldWriter>> all_;
  std::vector<MvfWriter*> copies_;
  std::vector<FieldWriter*> others_;
};

}  // namespace

Conversion convert_mvf(std::span<const std::string> parts, std::span<const std::string> outputs) {
  if (parts.empty()) reject("there is nothing to convert; name an .mvf file");
  check_clashes(parts, outputs);
  Conversion result{MvfReader(parts[0]).header()};
  if (const std::string_view columns = result.header.unknown_columns(); !columns.empty()) {
    result.notes.push_back(text("only .mvf keeps the columns {}, from a newer mvfield", columns));
  }
  const std::vector<Part> ordered = survey(parts, result);
  check_for_gaps(ordered);

  Exports exports(outputs, result.header);
  SharedPictures pictures(result.header);
  result.first = ordered.front().first;
  std::int64_t next = result.first;
  std::optional<MvfReader> furthest;
  for (const Part& part : ordered) {
    MvfReader reader(part.path);
    if (furthest) check_overlap(*furthest, reader);
    if (part.end <= next) continue;
    for (; next < part.end; ++next) {
      pictures.check(part, reader, next);
      exports.add(reader, next);
    }
    furthest.emplace(std::move(reader));
  }
  exports.commit();
  result.frames = next - result.first;
  return result;
}

}  // namespace mvfield::io
