#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>

#include "base/progress.hpp"

namespace latent {

enum class Verbosity { quiet, normal, verbose };

/// Progress on standard error: a bar on a terminal, occasional lines anywhere else. A run has one
/// bar, which never moves back; see Phases.
class Log : public Progress {
public:
    explicit Log(std::string tool);
    ~Log() override { erase_bar(); }

    void set_verbosity(Verbosity verbosity) { verbosity_ = verbosity; }

    void note(std::string_view line) override;
    void warn(std::string_view line) override;
    void detail(std::string_view line) override;
    void advance(double fraction, std::string_view status) override;

    /// Prints at any verbosity.
    void print(std::string_view line);

private:
    using Clock = std::chrono::steady_clock;

    void erase_bar();

    std::recursive_mutex mutex_;
    std::string tool_;
    Verbosity verbosity_ = Verbosity::normal;
    bool terminal_;
    bool bar_shown_ = false;
    std::optional<double> first_fraction_;  // above 0 in a resumed run
    double reached_ = 0;
    Clock::time_point started_;
    Clock::time_point next_report_;
};

}  // namespace latent
