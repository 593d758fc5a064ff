// The release that these headers belong to, for C and C++. mvfield_version() names the library's.
#ifndef MVFIELD_VERSION_H
#define MVFIELD_VERSION_H

#define MVFIELD_VERSION_MAJOR 0
#define MVFIELD_VERSION_MINOR 2
#define MVFIELD_VERSION_PATCH 0

/// For comparisons, such as `#if MVFIELD_VERSION >= MVFIELD_MAKE_VERSION(0, 2, 0)`.
#define MVFIELD_MAKE_VERSION(major, minor, patch) (10000 * (major) + 100 * (minor) + (patch))
#define MVFIELD_VERSION \
  MVFIELD_MAKE_VERSION(MVFIELD_VERSION_MAJOR, MVFIELD_VERSION_MINOR, MVFIELD_VERSION_PATCH)

#endif  // MVFIELD_VERSION_H
