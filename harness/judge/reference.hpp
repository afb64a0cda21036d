#pragma once

#include <string>

#include "judge/explain.hpp"

namespace paceline {

/// The processes that may be recorded, and why the first of the others may not.
struct FitProcesses {
  Processes processes;
  std::string obstacle;
};

FitProcesses select_fit(const std::vector<Measurement>& processes, const Number& usual_mhz);

Reference make_reference(const Processes& processes, const std::string& date,
                         const std::string& commit);

/// Gives `fresh` the keys that a person or a later version added to the reference it replaces.
void carry_extras(const Reference& old, Reference& fresh);

/// The processes that a reference was made of, as far as it kept them.
std::vector<Measurement> processes_of(const Reference& reference, const Setup& setup);

}  // namespace paceline
