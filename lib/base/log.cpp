#include "base/log.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

#include "base/text.hpp"

namespace latent {
namespace {

std::string time_left(double seconds) {
    if (seconds < 90) return fmt::format("{:.0f} s left", std::ceil(seconds));
    if (seconds < 5400) return fmt::format("{:.0f} min left", seconds / 60);
    return fmt::format("{:.1f} h left", seconds / 3600);
}

std::size_t terminal_width() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Log::Log(std::string tool) : tool_(std::move(tool)), terminal_(isatty(STDERR_FILENO) != 0) {}

void Log::note(std::string_view line) {
    if (verbosity_ != Verbosity::quiet) print(line);
}

void Log::warn(std::string_view line) {
    note(fmt::format("warning: {}", line));
}

void Log::detail(std::string_view line) {
    if (verbosity_ == Verbosity::verbose) print(line);
}

void Log::print(std::string_view line) {
    const std::scoped_lock lock(mutex_);
    erase_bar();
    std::fputs(fmt::format("{}: {}\n", tool_, printable(line)).c_str(), stderr);
}

void Log::advance(double fraction, std::string_view status) {
    using namespace std::chrono_literals;
    const std::scoped_lock lock(mutex_);
    const auto now = Clock::now();
    fraction = reached_ = std::max(reached_, fraction);
    if (!first_fraction_) {
        first_fraction_ = fraction;
        started_ = now;
        next_report_ = now + (terminal_ ? 500ms : 10s);
    }
    if (verbosity_ == Verbosity::quiet || now < next_report_ || fraction <= *first_fraction_)
        return;

    const auto elapsed = now - started_;
    const auto left = time_left(std::chrono::duration<double>(elapsed).count() * (1 - fraction) /
                                (fraction - *first_fraction_));
    if (!terminal_) {
        print(fmt::format("{:.0f}%, {}; {}", 100 * fraction, left, status));
        next_report_ = now + std::min<Clock::duration>(elapsed, 10min);
        return;
    }
    const std::string filled(static_cast<std::size_t>(20 * fraction), '#');
    const auto line = fmt::format("{}: [{:.<20}] {}; {}", tool_, filled, left, status);
    std::fprintf(stderr, "\r%s\033[K", line.substr(0, terminal_width() - 1).c_str());
    bar_shown_ = true;
    next_report_ = now + 100ms;
}

void Log::erase_bar() {
    if (std::exchange(bar_shown_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace latent
