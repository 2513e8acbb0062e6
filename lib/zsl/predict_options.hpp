#pragma once

#include "zsl/model/prior.hpp"

namespace latent::zsl {

/// They are saved with the stage, so that a file of predictions says how they were made.
struct PredictOptions {
    void save(Record& stage, const Prior& prior) const;
    static PredictOptions load(const Record& stage);

    Candidates candidates = Candidates::all;
    Index top = 1;
};

}  // namespace latent::zsl
