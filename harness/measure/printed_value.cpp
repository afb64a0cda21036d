#include "model/sweep.hpp"
#include "paceline/detail/run.hpp"

namespace paceline {

std::string detail::storable_name(std::string name) { return on_one_line(std::move(name)); }

std::string detail::stable_value(const std::string& printed) { return stable_text(printed); }

}  // namespace paceline
