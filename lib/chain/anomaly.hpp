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
    /// Saves the scale of `rows` rows that `stage` has just learnt from. A scale that the stage has
    /// already stands for the rest of its training rows, and the two are pooled.
    void add_to(Record& stage, Index rows) const;

    /// For the same rows, if their scores change as in this random sample.
    AnomalyScale shifted(std::span<const double> changes) const;
    /// With no row's own score: each step is a round number that lies among those of a few rows.
    AnomalyScale rounded() const;

    Index earlier() const { return earlier_; }
    std::vector<double> operator()(std::span<const double> scores) const;

private:
    AnomalyScale() = default;
    /// The share of the rows that each score stands for.
    std::vector<double> steps() const;

    std::vector<double> scores_;  // descending
    std::vector<double> shares_;  // of the rows that scored at least as much
    Index earlier_ = 0;
};

/// The `elbo` entries that the last stages left, newest first: `count` of them, or all there are.
std::vector<Rows> latest_elbos(const Annotations& rows, Index count);

}  // namespace latent::chain
