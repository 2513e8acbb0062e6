#include "base/signals.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

namespace latent {
namespace {

std::array<std::atomic<const char*>, 16> temporary_paths;

void replace_slot(const char* from, const char* to) {
    for (auto& slot : temporary_paths) {
        const char* expected = from;
        if (slot.compare_exchange_strong(expected, to)) return;
    }
}

std::atomic<Stop> stop = Stop::no;

void remove_temporary_files() {
    for (const auto& slot : temporary_paths) {
        if (const char* path = slot.load()) unlink(path);
    }
}

extern "C" void on_stop_signal(int /*signal*/) {
    advance_stop(Stop::requested);
}

extern "C" void on_fatal_signal(int signal) {
    remove_temporary_files();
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
        if (std::signal(signal, on_fatal_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
    }
}

void remove_on_signal(const std::string& path) {
    replace_slot(nullptr, path.c_str());
}

void release_from_signal(const std::string& path) {
    replace_slot(path.c_str(), nullptr);
}

void exit_now(int status) {
    remove_temporary_files();
    _exit(status);
}

Stop stop_state() {
    return stop;
}

void advance_stop(Stop state) {
    for (Stop seen = stop; seen < state && !stop.compare_exchange_weak(seen, state);) continue;
}

void stop_on_signals() {
    for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) std::signal(signal, on_stop_signal);
}

}  // namespace latent
