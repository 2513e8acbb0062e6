#pragma once

#include <algorithm>

#include "base/progress.hpp"

namespace latent {

/// Maps the progress of consecutive phases, each from 0 to 1, onto that of `whole`.
class Phases : public Progress {
public:
    explicit Phases(Progress& whole) : whole_(whole) {}

    /// Starts a phase that is expected to take `share` of what is left; 1 for the last.
    Progress& next(double share) {
        start_ = end_;
        end_ += share * (1 - end_);
        return *this;
    }
    /// Starts the first of `count` equal phases that remain.
    Progress& next_of(auto count) { return next(1 / static_cast<double>(count)); }

    void note(std::string_view line) override { whole_.note(line); }
    void warn(std::string_view line) override { whole_.warn(line); }
    void detail(std::string_view line) override { whole_.detail(line); }
    void advance(double fraction, std::string_view status) override {
        whole_.advance(start_ + std::min(fraction, 1.0) * (end_ - start_), status);
    }

private:
    Progress& whole_;
    double start_ = 0;
    double end_ = 0;
};

}  // namespace latent
