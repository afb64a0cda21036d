#pragma once

// The commands that a reader should run next, ready to paste.

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/verdict.hpp"

namespace paceline {

/// The words of an `update` that repeats a run. The case and the consent go between the two lists.
struct UpdateCommand {
  std::string tool;
  std::vector<std::string> options;
  std::vector<std::string> source;  ///< `--from` and its paths, or `--` and a command.
};

/// Fills in the result's advice and remedies. `from_results` is for a reader who has the repository
/// and the results, but not this machine.
void advise(CaseResult& result, const UpdateCommand& here,
            const std::optional<UpdateCommand>& from_results, bool has_reference = false);

/// The options by which `update` takes this case, or this finding of a trace.
std::string selector_of(const CaseResult& result);

/// The remedy for exactly what those select.
std::string advice_line(const Remedy& remedy, const std::set<std::string>& selectors);

/// Where a suite has a missing case and a new one, suggests `rename` for the likest pair.
void suggest_renames(Results& results, const std::string& tool);

/// Gives the new and the missing kernels of one check, which have been advised, one command for
/// all.
void advise_on_ungated_kernels(std::vector<CaseResult>& cases, UpdateCommand here,
                               std::optional<UpdateCommand> from_results);

}  // namespace paceline
