#include "measure/cuda/argument_reader.hpp"

#include <utility>

#include "base/text.hpp"
#include "measure/call_kind.hpp"
#include "measure/cuda/driver.hpp"
#include "measure/cuda/graphs.hpp"

namespace paceline::cuda {
namespace {

/// Null if the driver cannot say.
const char* symbol_of(CUfunction function) {
  const Driver& api = driver();
  const char* name = nullptr;
  if (api.kernel_name == nullptr || api.function_name == nullptr) return nullptr;
  const bool is_found =
      api.kernel_name(&name, reinterpret_cast<CUkernel>(function)) == CUDA_SUCCESS ||
      api.function_name(&name, function) == CUDA_SUCCESS;
  return is_found ? name : nullptr;
}

/// The arguments of a launch that gives them all in one buffer.
std::string_view buffer_in(void** extra) {
  const char* bytes = nullptr;
  std::size_t size = 0;
  // NOLINTBEGIN(performance-no-int-to-ptr): the driver's keys are small numbers.
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) bytes = static_cast<const char*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<const std::size_t*>(extra[1]);
  }
  // NOLINTEND(performance-no-int-to-ptr)
  return bytes == nullptr ? std::string_view() : std::string_view(bytes, size);
}

}  // namespace

bool changes_graph(std::string_view function) {
  const std::string_view name = plain_call_name(function);
  return starts_with(name, "cuGraphInstantiate") || name == "cuGraphExecUpdate" ||
         name == "cuGraphExecKernelNodeSetParams" || name == "cuGraphExecChildGraphNodeSetParams" ||
         name == "cuGraphExecNodeSetParams" || name == "cuGraphExecDestroy";
}

ArgumentReader::Layout ArgumentReader::layout_of(CUfunction function) {
  const Driver& api = driver();
  if (api.kernel_parameter == nullptr || api.function_parameter == nullptr) return std::nullopt;
  // The runtime passes a CUkernel where the launch is declared to take a CUfunction.
  auto* const kernel = reinterpret_cast<CUkernel>(function);
  const char* name = nullptr;
  const bool is_kernel = api.kernel_name(&name, kernel) == CUDA_SUCCESS;
  Layout::value_type layout;
  while (true) {
    std::size_t offset = 0;
    std::size_t size = 0;
    const CUresult result = is_kernel
                                ? api.kernel_parameter(kernel, layout.size(), &offset, &size)
                                : api.function_parameter(function, layout.size(), &offset, &size);
    if (result == CUDA_ERROR_INVALID_VALUE) return layout;  // There is none with that index.
    if (result != CUDA_SUCCESS) return std::nullopt;
    layout.emplace_back(offset, size);
  }
}

ArgumentReader::Signature ArgumentReader::signature_of(CUfunction function) {
  const char* symbol = function == nullptr ? nullptr : symbol_of(function);
  return symbol == nullptr ? Signature() : Signature{symbol, layout_of(function)};
}

ArgumentReader::Launch ArgumentReader::copy(const Signature& kernel, void** values, void** extra,
                                            AddressBook& book) {
  const auto& [symbol, layout] = kernel;
  Launch launch{symbol, {}, {}};
  if (!layout) return launch;
  const std::string_view buffer = buffer_in(extra);
  std::vector<std::string> copies;
  for (const auto& [offset, size] : *layout) {
    if (values == nullptr && offset > buffer.size()) return launch;
    copies.emplace_back(values == nullptr
                            ? buffer.substr(offset, size)
                            : std::string_view(static_cast<const char*>(*values++), size));
  }
  launch.addresses = book.look_up(copies);
  launch.values = std::move(copies);
  return launch;
}

Arguments ArgumentReader::arguments_of(std::vector<Launch> launches) {
  Arguments arguments;
  AddressFinder finder;
  for (Launch& launch : launches) {
    if (!launch.values) {
      arguments.add(launch.symbol, 0);
      continue;
    }
    const auto is_address = [&](std::uint64_t word) {
      return finder.is_address(word, launch.addresses);
    };
    Digest digest = 1;
    for (std::string& bytes : *launch.values)
      digest = digest_of({digest, digest_of_argument(std::move(bytes), is_address)});
    arguments.add(launch.symbol, digest_of({digest}));
  }
  return arguments;
}

ArgumentReader::Graph ArgumentReader::read(CUgraph graph) {
  Graph found;
  std::map<CUfunction, Signature> signatures;
  AddressBook book;
  std::vector<Launch> launches;
  found.has_conditional = visit_kernel_nodes(driver(), graph, [&](CUgraphNode node) {
    CUDA_KERNEL_NODE_PARAMS launch{};
    driver().cuGraphKernelNodeGetParams(node, &launch);
    auto* const function =
        launch.func == nullptr ? reinterpret_cast<CUfunction>(launch.kern) : launch.func;
    const auto [kernel, is_new] = signatures.try_emplace(function);
    if (is_new) kernel->second = signature_of(function);
    if (kernel->second.symbol.empty()) return found.arguments.add_unknown();
    launches.push_back(copy(kernel->second, launch.kernelParams, launch.extra, book));
  });
  found.arguments.add(arguments_of(std::move(launches)));
  if (found.has_conditional) found.arguments.add_unknown();
  return found;
}

void ArgumentReader::begin_rehearsal() {
  const Lock lock(mutex_);
  state_ = {};
  state_.phase = Phase::rehearsing;
}

void ArgumentReader::end_rehearsal() {
  Lock lock(mutex_);
  const std::set<CUfunction> rehearsed = std::exchange(state_.rehearsed, {});
  lock.unlock();
  std::map<CUfunction, Signature> signatures;
  for (CUfunction function : rehearsed) signatures[function] = signature_of(function);
  lock.lock();
  state_.signatures = std::move(signatures);
  state_.phase = Phase::reading;
}

void ArgumentReader::on_launch(const CUpti_CallbackData& call, Lock& lock) {
  const KernelLaunch launch = launch_of(call);
  if (state_.phase == Phase::rehearsing) state_.rehearsed.insert(launch.function);
  if (state_.phase != Phase::reading) return;
  if (state_.signatures.count(launch.function) == 0) {
    lock.unlock();
    Signature signature = signature_of(launch.function);
    lock.lock();
    state_.signatures[launch.function] = std::move(signature);
  }
  const Signature& kernel = state_.signatures[launch.function];
  if (kernel.symbol.empty()) return state_.arguments.add_unknown();
  state_.launches.push_back(copy(kernel, launch.values, launch.extra, state_.book));
}

void ArgumentReader::on_memory(const CallFacts& facts, const CUpti_CallbackData& call, Lock& lock) {
  if (state_.phase == Phase::idle) return;
  if (call.callbackSite == CUPTI_API_EXIT) {
    if (result_of(call) == 0) state_.book.add(memory_event_of(facts, call));
  } else if (facts.handling == Handling::gives_back && state_.book.lacks(word_of(call, 0))) {
    settle(lock);
  }
}

void ArgumentReader::settle(Lock& lock) {
  std::vector<Launch> launches = std::exchange(state_.launches, {});
  lock.unlock();
  const Arguments settled = arguments_of(std::move(launches));
  lock.lock();
  state_.arguments.add(settled);
}

void ArgumentReader::on_call(const CUpti_CallbackData& call) {
  const CallFacts facts = facts_of_call(call.functionName);
  Lock lock(mutex_);
  if (facts.handling != Handling::none && facts.resource <= Resource::pinned)
    return on_memory(facts, call, lock);
  if (call.callbackSite != CUPTI_API_EXIT || result_of(call) != 0) return;
  if (facts.kind == CallKind::launch) {
    on_launch(call, lock);
  } else if (facts.kind == CallKind::graph_launch) {
    const auto known = graphs_.find(arguments<CUgraphExec>(call));
    if (known == graphs_.end()) return state_.arguments.add_unknown();
    state_.arguments.add(known->second.arguments);
    if (known->second.has_conditional) state_.has_launched_conditional = true;
  } else if (facts.kind == CallKind::unload) {
    state_.rehearsed.clear();
    state_.signatures.clear();
  } else if (const auto made = instantiation_by(call)) {
    lock.unlock();
    Graph graph = read(made->second);
    lock.lock();
    graphs_[made->first] = std::move(graph);
  } else if (plain_call_name(call.functionName) == "cuGraphExecDestroy") {
    graphs_.erase(arguments<CUgraphExec>(call));
  } else if (changes_graph(call.functionName)) {
    graphs_[arguments<CUgraphExec>(call)].arguments.add_unknown();
  }
}

Arguments ArgumentReader::take() {
  Lock lock(mutex_);
  settle(lock);
  return std::exchange(state_, {}).arguments;
}

}  // namespace paceline::cuda
