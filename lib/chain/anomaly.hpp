#pragma once

#include "math/record.hpp"
#include "table/annotations.hpp"

namespace latent::chain {

/// The distribution of the scores of held-out rows. It maps a score to the probability that a fresh
/// row scores higher. A score is a stage's own plus the ELBOs of the stages before it.
///
/// A fresh row beats the i-th best of n with probability i / (n + 1). The scale is linear between
/// those points and has tails beyond them, so it never reaches 0 or 1 for a finite score.
class AnomalyScale {
public:
    /// From the scores of the held-out rows, which include that many `earlier_stages`.
    AnomalyScale(std::span<const double> scores, std::span<const double> weights,
                 Index earlier_stages);
    /// That of a stage, if it has one.
    static std::optional<AnomalyScale> load(const Record& stage);
    void save(Record& stage) const;
    /// Saves the scale of the `rows` rows that `stage` has just been trained on, pooled with any
    /// scale that it already has for its other training rows.
    void pool_into(Record& stage, Index rows) const;

    /// For the same rows, if their scores change as in this random sample.
    AnomalyScale shifted(std::span<const double> changes) const;
    /// Without any row's own score: a round number from among the scores of every few rows.
    AnomalyScale rounded() const;

    Index earlier_stages() const { return earlier_stages_; }
    std::vector<double> operator()(std::span<const double> scores) const;

private:
    AnomalyScale() = default;
    /// The probability mass at each score.
    std::vector<double> masses() const;
    /// The mean distance below a threshold of the scores of about the worst `rows` rows.
    double mean_excess(double rows) const;

    std::vector<double> scores_;      // descending
    std::vector<double> cumulative_;  // the fraction of the rows that scored at least as much
    Index rows_ = 0;  // n; 0 in the files of earlier versions, whose scale is a step function
    Index earlier_stages_ = 0;
};

/// The scores that `stages` left among the annotations, newest first, as far as they are there.
std::vector<Rows> latest_elbos(const Annotations& rows, std::span<const Record> stages);

}  // namespace latent::chain
