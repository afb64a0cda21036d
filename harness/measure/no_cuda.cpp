#include "measure/device.hpp"

namespace paceline {

Device& current_device(unsigned /*attempt*/) {
  throw Unavailable{"Paceline was built without CUDA. Put nvcc on the PATH and configure again"};
}

bool device_is_lost() { return false; }

bool device_is_spent() { return false; }

}  // namespace paceline
