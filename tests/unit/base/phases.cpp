#include "base/phases.hpp"

#include "support.hpp"

namespace latent::test {

TEST_CASE("nested phases map onto one progress from 0 to 1") {
    struct Recorder : Progress {
        void advance(double fraction, std::string_view /*status*/) override {
            seen.push_back(fraction);
        }
        std::vector<double> seen;
    } recorder;
    Phases phases(recorder);
    phases.next(0.5).advance(0.5, "");
    Phases inner(phases.next(1));
    for (int left = 2; left > 0; --left) inner.next_of(left).advance(1, "");
    CHECK(recorder.seen == std::vector{0.25, 0.75, 1.0});
}

}  // namespace latent::test
