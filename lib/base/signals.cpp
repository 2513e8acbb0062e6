#include "base/signals.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

namespace latent {
namespace {

std::array<std::atomic<const char*>, 16> doomed_files;

void swap_first(const char* from, const char* to) {
    for (auto& slot : doomed_files) {
        const char* expected = from;
        if (slot.compare_exchange_strong(expected, to)) return;
    }
}

std::atomic<Stop> stop = Stop::no;

void remove_doomed_files() {
    for (const auto& slot : doomed_files) {
        if (const char* path = slot.load()) unlink(path);
    }
}

extern "C" void ask_to_stop(int /*signal*/) {
    raise_stop(Stop::asked);
}

extern "C" void clean_up_and_end(int signal) {
    remove_doomed_files();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

}  // namespace

void handle_signals() {
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    for (const int signal :
         {SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU}) {
        // A signal that the caller ignores, as nohup does, stays ignored.
        if (std::signal(signal, clean_up_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
    }
}

void remove_on_signal(const std::string& path) {
    swap_first(nullptr, path.c_str());
}

void release_from_signal(const std::string& path) {
    swap_first(path.c_str(), nullptr);
}

void exit_now(int status) {
    remove_doomed_files();
    _exit(status);
}

Stop stop_state() {
    return stop;
}

void raise_stop(Stop state) {
    for (Stop seen = stop; seen < state && !stop.compare_exchange_weak(seen, state);) continue;
}

void stop_on_signals() {
    for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) std::signal(signal, ask_to_stop);
}

}  // namespace latent
