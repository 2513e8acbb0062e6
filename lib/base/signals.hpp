#pragma once

#include <string>

namespace latent {

/// Turns a closed pipe and a file-size limit into write errors, and makes the signals that end the
/// program remove its temporary files first.
void handle_signals();

/// Registers a file for removal on such a signal. `path` must stay in place until it is released.
void remove_on_signal(const std::string& path);
void release_from_signal(const std::string& path);

/// Removes those files and ends the program, from any thread.
[[noreturn]] void exit_now(int status);

/// How far a job has come in stopping with a checkpoint. It never goes back.
enum class Stop { no, asked, saved };

constexpr int stopped_status = 75;

Stop stop_state();
void raise_stop(Stop state);

/// Makes SIGINT, SIGTERM and SIGUSR1 ask for a stop, and no longer end the program.
void stop_on_signals();

}  // namespace latent
