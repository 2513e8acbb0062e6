#pragma once

#include <string>

namespace latent {

/// Turns a closed pipe and a file-size limit into write errors, and makes the signals that end the
/// program remove its temporary files first.
void handle_signals();

/// Registers a file for removal on such a signal. `path` must stay valid until it is released.
void remove_on_signal(const std::string& path);
void release_from_signal(const std::string& path);

/// Removes those files and ends the program, from any thread.
[[noreturn]] void exit_now(int status);

/// The state of a stop with a checkpoint. It only advances.
enum class Stop { no, requested, saved };

constexpr int stopped_status = 75;

Stop stop_state();
void advance_stop(Stop state);

/// Makes SIGINT, SIGTERM and SIGUSR1 request a stop instead of ending the program.
void stop_on_signals();

}  // namespace latent
