#include "measure/cuda/tracer.hpp"

namespace paceline::cuda {

Tracing attach_cupti() {
  return {nullptr, "Paceline was built without cupti.h. Install CUPTI and configure again"};
}

}  // namespace paceline::cuda
