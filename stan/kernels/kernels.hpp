// What every program with kernels gets. The bodies of the functions that functions/X.stan declares
// are in X.hpp here, which is compiled into the programs that include that file.
#pragma once

#include "assignment.hpp"
#include "output.hpp"
#include "recent_gradients.hpp"
