#pragma once

#include <string>

namespace latent {

/// Turns a closed pipe and a file-size limit into write errors, and makes the signals that end the
/// program remove its temporary files first.
void handle_signals();

/// Registers a file for removal on such a signal. `path` must stay in place until it is released.
void remove_on_signal(const std::string& path);
void release_from_signal(const std::string& path);

}  // namespace latent
