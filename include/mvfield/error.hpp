#pragma once

#include <stdexcept>

namespace mvfield {

/// Every failure that the library reports, but for the standard library's own, such as
/// std::bad_alloc. The message is one line: the cause, then the cure.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A setting or an argument is wrong.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// A back end is absent, out of memory, or its device failed.
class BackendError : public Error {
 public:
  using Error::Error;
};

}  // namespace mvfield
