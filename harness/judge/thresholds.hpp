#pragma once

// The numbers that can change a verdict, beside each gauge's tolerance in model/gauges.cpp. A share
// of 0.03 is 3%. The measurements are of H100 and H200 cards; bench/recordings holds them, and
// bench/replay.py scores any change.

#include <array>
#include <cstddef>

#include "model/values.hpp"

namespace paceline {

// Bands.

/// CUDA events count the gaps between launches, and resolve about 0.5 us.
constexpr double kEventsFloorUs = 2;
/// A time that is read in ticks moves by one at each end.
constexpr double kFloorTicks = 2;
/// A risen count says that the code does more, and then less excess convinces.
constexpr Tolerance kRisenCountTolerance{0.25, 2};
/// Wall time comes from other samples than the GPU's, and drifts from it by these shares of a
/// sustained `gpu` and of `transfer`. For another `gpu` it is that metric's tolerance.
constexpr double kSustainedDrift = 0.10;
constexpr double kTransferDrift = 0.25;
/// A gap of this share parts two modes. Contended atomics take 33 or 68 us; a transpose, which has
/// one mode, spreads over 6%.
constexpr double kModeGap = 0.10;
/// A lone process is an outlier if it lies beyond the others' tolerance, and this many times their
/// spread above them.
constexpr double kOutlierSpreads = 2;
/// Stored times have four digits, so the slowest process may have been this much above its own.
constexpr double kRounding = 1.0005;
/// A band is listed as guarding little if it is wider than this share, and twice its tolerance.
constexpr double kWidestUsefulBand = 0.10;

// Gauges.

/// The wall time of 100 launches is 101 to 117 times the cost of enqueueing one, by the host and
/// its load, and 124 or more with 1.5 us before each.
constexpr Tolerance kLaunchingTolerance{0.15, 3};
/// However fast the host, the GPU leaves up to this gap between two operations.
constexpr double kOperationGapUs = 2;
/// Slow calls count only if they come so often that any baseline would have seen them: once in a
/// burst, which the sampler always takes, and at least once in so many.
constexpr double kRarestSlowCall = 15;
/// Far slower ones may be as rare as one in this share of the calls that a baseline has watched.
constexpr double kSureShareOfWatched = 0.85;

/// A steady call may be this much slower, but no less than so many times the gap between its quick
/// calls and its median, nor than this share of what its launches and waits cost.
constexpr double kWholeCallShare = 0.10;
constexpr double kSteadyJitters = 3;
constexpr double kLaunchingNoise = 0.25;
constexpr double kMostSteadyPageableBytes = 64e3;

/// A kernel's time may rise by this for each launch.
constexpr double kKernelLaunchFloorUs = 0.5;
/// The same code gets slower only by its data, its cache or its card. That takes more to fail.
constexpr double kSameKernelShare = 0.5;
/// Time has only moved between kernels if the others won this share of what some lost.
constexpr double kLeastMoved = 0.75;

// Updates.

/// A gain is not taken if it leaves a gauge beyond this share of its tolerance.
constexpr double kNearGaugeLimit = 0.75;
/// A reason leaves a noisy gauge that has moved by less than this share of its tolerance.
constexpr double kLevelShare = 0.25;
/// A card is filed under a kind that the file has, if it is within half the gaps between kinds.
constexpr double kSameKindDistance = 0.25;

// Processes.

/// The buffer layouts, the processes of a reference, and the most that a check runs.
constexpr std::size_t kProcesses = 7;
/// So many must agree before a change is believed.
constexpr std::size_t kConfirmations = 3;
/// A fast mode has vanished when every process is this many times its limit.
constexpr double kVanishedMode = 1.1;
/// Where no more processes can be run, one at this many times the limit is too slow to be noise.
constexpr double kGrossExcess = 1.5;

// The machine. The lengths of pauses are in model/values.hpp, since the sampler needs them too.

/// Work of 0.3 ms, 60 times a second, takes 3.6% of the card. Brief pauses that take more than this
/// are a neighbour's.
constexpr double kMostPausedPercent = 10;
/// On a free card the clock wanders by this share between processes.
constexpr double kClockNoise = 0.015;
/// An arithmetic canary that is off by more than this share is not wandering.
constexpr double kClockShift = 0.03;
/// Under this share of its usual clock, a card at 200 W ran anything from 1.04 to 2.09 times as
/// long.
constexpr double kLowestClock = 0.90;
/// With 32 busy loops on 16 cores, wall times rose by up to 42%.
constexpr double kMostCpuWaitPercent = 20;
/// A canary is short, and feels about half as much of a slow host as a body does.
constexpr double kHostAmplification = 2;

/// Other cases vouch for a loaded host if so many of them, and this share of those that bore a like
/// load, are unharmed.
constexpr std::size_t kFewestWitnesses = 2;
constexpr double kLeastUnharmed = 0.75;
/// A load is alike from this share of another, and so is the length of a call.
constexpr double kWitnessLoadShare = 0.5;
/// A case is unharmed if the host's part of its call rose by no more than this share. That part
/// must be at least the second share of the call.
constexpr double kUnharmedShare = 0.10;
constexpr double kLeastHostPart = 0.05;
/// The host then still explains this factor: twice what its witnesses may have lost, and a margin.
constexpr double kVouchedSlowdown = 1.25;
/// Most calls shorter than this fit in one turn on a core, so that waits spare their median.
constexpr double kTurnOnCoreUs = 1000;

struct CanaryGap {
  Canary canary;
  double share;
};

/// The shares by which each canary of the host varies between quiet processes.
constexpr double kLaunchNoise = 0.10;
constexpr std::array<CanaryGap, 3> kHostNoise{
    {{Canary::launch, kLaunchNoise}, {Canary::cpu, 0.03}, {Canary::memory, 0.15}}};

/// Copies from pinned memory took 1.3 to 1.9 times as long on one host as on another. They follow
/// their canary as they are, where it is slower by more than this share.
constexpr double kBusNoise = 0.15;

/// The least difference that makes another kind of card, or of CPU. Two kinds of H100 are 1.2%
/// apart on reads, and two kinds of H200 10% on random reads. Arithmetic only follows the clock.
constexpr std::array<CanaryGap, 5> kKindGaps{{{Canary::read, 0.007},
                                              {Canary::random, 0.02},
                                              {Canary::copy, 0.035},
                                              {Canary::cpu, 0.15},
                                              {Canary::memory, 0.30}}};
/// Within this factor of a gap, either way, one process cannot tell the kind.
constexpr double kDoubtfulGap = 1.45;
/// Canaries this share above the card's fastest, and two gaps, were not taken on a quiet card.
/// While the driver clears freed memory they read 14% slow.
constexpr double kQuietShare = 0.05;

/// A case can differ this many times as much as its canary between kinds: CUB's reduction by 6%
/// where reads differ by 1.2%. That reach lies between the two shares below, unless the canary
/// itself differs by more.
constexpr double kKindAmplification = 4;
/// The H200 that is faster on every canary streams 1.7% slower.
constexpr double kLeastKindReach = 0.015;
constexpr double kMostKindReach = 0.07;
/// Canaries slower by more than this share are a neighbour or a sick card. No kind is.
constexpr double kSlowestKind = 0.30;

// Work.

/// An H100 issues 10 instructions in the time that its memory gives one sector, and scattered reads
/// take three times as long. Under this, more instructions may cost nothing.
constexpr double kMostInstructionsPerSector = 30;
/// The time rose as the work did if it rose by at least this share of the work's rise: a faster
/// kind, and a kernel's fixed start, take the rest.
constexpr double kLeastFollowing = 0.5;
/// A body that returns within this share of its call has launched ahead of the GPU.
constexpr double kMostBodyShareAhead = 0.8;

// Kernel checks.

/// The threads of a block, for a kernel without launch bounds. The compiler does not know how it
/// will be launched. CUDA's guide to best practices starts from 128 to 256, and of those the larger
/// has the fewer steps at which occupancy falls.
constexpr double kUsualBlock = 256;

// Pairs of processes, on one card.

constexpr std::size_t kMostPairs = 24;
/// The chance that the true ratio lies beyond each end of its interval.
constexpr double kIntervalTail = 0.005;
/// The least slowdowns that fail. Only the timer's ticks set a floor on `gpu`: half the usual one.
constexpr double kPairedGpuShare = 0.005;
constexpr double kPairedHostShare = 0.05;
constexpr Tolerance kPairedWallTolerance{0.25, 5};

// Traced tests.

/// A test's kernels run once, on a card that may have been idle, so each launch may take so much
/// more.
constexpr double kTracedLaunchFloorUs = 1;
/// A kernel that is this far beyond its limit in one test fails, whatever the other tests say.
constexpr Tolerance kFarBeyondInOneTest{0.75, 20};
/// A test's baseline keeps the times of its longest kernels.
constexpr std::size_t kMostTimedKernels = 12;

}  // namespace paceline
