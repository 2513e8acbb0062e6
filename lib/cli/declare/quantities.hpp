#pragma once

#include "cli/declare/value.hpp"

/// Option values with units. Zero stands for one that is not given.
namespace latent::cli {

/// 256M, 1.5G, 2GB: in powers of 1024, as Slurm has them. "auto" is zero.
struct Size {
    double bytes = 0;
};

void parse(std::string_view text, const Range& range, Size& size);

inline std::string show(const Size& size) {
    return size.bytes > 0 ? describe_bytes(size.bytes) : "";
}

/// 90, 90s, 30m, 2h, 1d; or as Slurm prints it: MM:SS, HH:MM:SS, D-HH:MM:SS.
struct Duration {
    double seconds = 0;
};

void parse(std::string_view text, const Range& range, Duration& duration);

inline std::string show(const Duration& duration) {
    return duration.seconds > 0 ? fmt::to_string(duration.seconds) : "";
}

}  // namespace latent::cli
