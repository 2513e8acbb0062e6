#pragma once

#include "zsl/model/prior.hpp"

namespace latent::zsl {

/// They are saved with the stage, so that a file of predictions says how they were made.
struct PredictOptions {
    void save(Record& stage, const Prior& prior) const {
        const auto chosen = prior.candidates(candidates);
        if (chosen.empty())
            throw Error(
                "the model has no unseen class: all had training rows; add some with --attributes");
        if (top > std::ssize(chosen))
            throw UsageError("--top {} is more than the {}", top,
                             counted(std::ssize(chosen), "candidate"));
        stage.values["candidates"] = name_of(candidates);
        stage.values["top"] = top;
        stage.arrays["candidate_classes"] = Array::of(take(prior.classes.names, chosen));
    }

    static PredictOptions load(const Record& stage) {
        return {stage.choice<Candidates>("candidates"), stage.integer("top")};
    }

    Candidates candidates = Candidates::all;
    Index top = 1;
};

}  // namespace latent::zsl
