#include "vade/init/consensus.hpp"

#include <numbers>
#include <numeric>

#include "support.hpp"

namespace latent::test {
namespace {

/// Each node has one neighbour: 0 and 1 are a pair, 2 and 3, and so on.
neighbors::Graph pairs_of(Index nodes) {
    neighbors::Graph graph;
    for (std::int32_t i = 0; i < nodes; ++i) graph.edges.push_back({{i ^ 1, 1}});
    return graph;
}

vade::Candidate measured(std::vector<neighbors::Partition> runs) {
    vade::Candidate candidate{"", std::move(runs)};
    candidate.measure(pairs_of(8));
    return candidate;
}

const neighbors::Partition halves{0, 0, 0, 0, 1, 1, 1, 1};
const neighbors::Partition renamed_halves{1, 1, 1, 1, 0, 0, 0, 0};
const neighbors::Partition other_halves{0, 0, 1, 1, 0, 0, 1, 1};

}  // namespace

TEST_CASE("runs that agree tell their whole entropy, and independent ones less than nothing") {
    const auto stable = measured({halves, renamed_halves});
    CHECK(stable.information() == doctest::Approx(std::numbers::ln2));
    CHECK(stable.stability == 1);
    const auto unstable = measured({halves, other_halves});
    CHECK(unstable.conditional_entropy == doctest::Approx(std::numbers::ln2));
    CHECK(unstable.information() < 0);
}

TEST_CASE("a stable partition that parts neighbours tells less") {
    const neighbors::Partition parting{0, 0, 0, 1, 1, 1, 1, 0};
    const auto candidate = measured({parting, parting});
    CHECK(candidate.stability == 1);
    CHECK(candidate.information() < 0);
}

TEST_CASE("stability decides only among candidates that tell nothing") {
    const auto candidate = [](const char* name, double conditional_entropy, double stability) {
        return vade::Candidate{name, {halves, halves}, 1, conditional_entropy, stability};
    };
    std::array candidates{candidate("few edges", 0.2, 0.6), candidate("stable", 0.5, 0.9)};
    CHECK(vade::leader(candidates).method == "few edges");
    candidates[0].conditional_entropy = 0.4;
    CHECK(vade::leader(candidates).method == "stable");
}

TEST_CASE("the consensus follows the informative candidate, and is unsure where its runs differ") {
    const neighbors::Partition shifted{0, 0, 0, 0, 0, 0, 1, 1};
    const std::array candidates{measured({other_halves, halves}),
                                measured({halves, renamed_halves, halves, shifted})};
    const auto labels = vade::consensus(candidates, 2);
    CHECK(labels.clusters == halves);
    CHECK(labels.confidences[7] == doctest::Approx(1));
    CHECK(labels.confidences[4] == doctest::Approx(0.75 + 0.25 / 3));
}

TEST_CASE("rows are unsure if a run splits them off their cluster and merges others instead") {
    const neighbors::Partition usual{0, 0, 0, 0, 0, 1, 1, 2};
    const neighbors::Partition split{0, 0, 0, 1, 1, 2, 2, 2};
    const std::array candidates{measured({usual, usual, usual, split})};
    const auto labels = vade::with_confidences(candidates, usual);
    CHECK(labels.confidences[0] == doctest::Approx(1));
    CHECK(labels.confidences[4] == doctest::Approx(0.75));
}

TEST_CASE("a soft label is a distribution in which the row's own cluster leads") {
    for (const Index count : {1, 2, 3, 20}) {
        for (const float confidence : {0.F, 0.3F, 0.6F, 1.F}) {
            const vade::SoftLabels labels{{count - 1}, {0}, {confidence}};
            std::vector<float> probabilities(count);
            labels.read(0, probabilities);
            CHECK(std::reduce(probabilities.begin(), probabilities.end()) == doctest::Approx(1));
            CHECK(std::ranges::max_element(probabilities) == probabilities.end() - 1);
        }
    }
}

TEST_CASE("regret counts a wrong row by the votes that it loses, however unsure its label") {
    const vade::SoftLabels labels{{0, 0, 1, 1}, {1, 1, 0, 0}, {1, 0.75, 0.75, 0.625}};
    CHECK(labels.regret(labels.clusters, 2) == 0);
    CHECK(labels.regret({0, 0, 0, 0}, 2) == doctest::Approx((0.5 + 0.25) / 4));
    CHECK(labels.regret({2, 0, 1, 1}, 3) == doctest::Approx(0.25));
}

}  // namespace latent::test
