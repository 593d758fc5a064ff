// Lets me-cli link while the library lacks these functions. It comes after the library, so each
// real definition wins.
#include "mvfield/analysis.hpp"
#include "mvfield/compensate.hpp"
#include "mvfield/error.hpp"

namespace mvfield {
namespace {
[[noreturn]] void unbuilt() { throw Error("the library cannot do this yet"); }
}  // namespace

// clang-format off
[[gnu::weak]] SceneAnalyser::SceneAnalyser(const Format& format, const Execution&) : estimator_(format) { unbuilt(); }
[[gnu::weak]] FrameStats SceneAnalyser::analyse(const PictureView&, const PictureView&) const { unbuilt(); }
[[gnu::weak]] void dense_flow(const Field&, std::span<float>) { unbuilt(); }
[[gnu::weak]] Audit& Audit::operator+=(const Audit&) { unbuilt(); }
[[gnu::weak]] Auditor::Auditor(const Format&, const Settings&, const Execution&) { unbuilt(); }
[[gnu::weak]] Audit Auditor::audit(const PictureView&, const PictureView&, const Field&, int) const { unbuilt(); }
[[gnu::weak]] void compensate(const Format&, const Settings&, const Field&, const PictureView&, const MutablePicture&) { unbuilt(); }
[[gnu::weak]] void compensate(const Format&, const Settings&, const Field&, const PictureView&, const PictureView&, const MutablePicture&) { unbuilt(); }
// clang-format on

}  // namespace mvfield
