#pragma once

#include "math/record.hpp"
#include "table/annotations.hpp"

namespace latent::chain {

/// Turns a row's score into the share of training rows that scored better. The score is what a
/// stage says of the row, plus the ELBOs of the stages before it.
class AnomalyScale {
public:
    /// From the scores of the training rows, which count that many `earlier` stages.
    AnomalyScale(std::span<const double> scores, std::span<const double> weights, Index earlier);
    /// That of a stage, if it has one.
    static std::optional<AnomalyScale> load(const Record& stage);
    void save(Record& stage) const;

    Index earlier() const { return earlier_; }
    std::vector<double> operator()(std::span<const double> scores) const;

private:
    AnomalyScale() = default;

    std::vector<double> scores_;  // descending
    std::vector<double> shares_;  // of the rows that scored at least as much
    Index earlier_ = 0;
};

/// The `elbo` entries that the last stages left, newest first: `count` of them, or all there are.
std::vector<Rows> latest_elbos(const Annotations& rows, Index count);

}  // namespace latent::chain
