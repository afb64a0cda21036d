#pragma once

// The variables by which the tool talks to a command. docs/reference.md describes them.

namespace paceline::protocol {

constexpr const char* kOutput = "PACELINE_OUTPUT";
constexpr const char* kAttempt = "PACELINE_ATTEMPT";
constexpr const char* kCases = "PACELINE_CASES";
constexpr const char* kHost = "PACELINE_HOST";
/// Asks for the work counters in place of times.
constexpr const char* kWork = "PACELINE_WORK";
/// The test or case that `paceline profile` wants to see.
constexpr const char* kProfile = "PACELINE_PROFILE";
/// Where two checkouts are compared: the one whose code is to run, and the other.
constexpr const char* kCheckout = "PACELINE_CHECKOUT";
constexpr const char* kOtherCheckout = "PACELINE_OTHER_CHECKOUT";

/// A file of lines that start with the words below, each followed by a test's name. With it the
/// tool knows which test a crash belongs to, and which tests a fresh process still has to run.
constexpr const char* kProgress = "PACELINE_PROGRESS";
constexpr const char* kPlanned = "planned ";
constexpr const char* kStarted = "started ";
constexpr const char* kFinished = "finished ";

}  // namespace paceline::protocol
