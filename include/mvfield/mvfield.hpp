// The whole C++ interface.
#pragma once

#include "mvfield/analysis.hpp"
#include "mvfield/compensate.hpp"
#include "mvfield/devices.hpp"
#include "mvfield/draw.hpp"
#include "mvfield/error.hpp"
#include "mvfield/estimator.hpp"
#include "mvfield/options.hpp"
#include "mvfield/pixels.hpp"
#include "mvfield/sequence.hpp"
#include "mvfield/temporal.hpp"
#include "mvfield/tiles.hpp"
