#pragma once

#include "run/baselines.hpp"

namespace paceline {

/// One process's measurements by case. A case that was measured twice becomes an error.
std::map<CaseKey, Measurement> by_case(std::vector<Measurement> measurements);

/// Adds the cases of a first process that the job covers, and every error that stands for one.
void add_process(Evidence& evidence, const Job& job, std::vector<Measurement> measurements);

/// Adds a later process for the `pending` cases. One that it left out becomes an error.
void add_confirmation(Evidence& evidence, const std::vector<CaseKey>& pending,
                      std::vector<Measurement> measurements);

/// Adds each case that has a baseline on one of `devices` and no measurement. Makes an error of
/// each case whose baseline file is broken.
void account_for_baselines(Evidence& evidence, const Job& job, const std::set<std::string>& devices,
                           Baselines& baselines);

}  // namespace paceline
