#pragma once

#include "zsl/model/prior.hpp"

namespace latent::zsl {

inline const std::string rejected_class = "unknown";

/// They are saved with the stage, so that a file of predictions says how they were made.
struct PredictOptions {
    void save(Record& stage, const Prior& prior) const {
        const auto chosen = prior.candidates(candidates);
        if (chosen.empty() && candidates == Candidates::seen)
            throw Error("the model has no seen class: it was trained without labels");
        if (chosen.empty() && !prior.classes.are_described())
            throw Error("the model has no unseen class: it was trained without --attributes");
        if (chosen.empty())
            throw Error(
                "the model has no unseen class: all had training rows; add some with --attributes");
        if (top > std::ssize(chosen))
            throw UsageError("--top {} is more than the {}", top,
                             counted(std::ssize(chosen), "candidate"));
        if (reject) check_rejection(prior);
        stage.values.erase("reject");
        if (reject) stage.values["reject"] = Index{1};
        stage.values["candidates"] = name_of(candidates);
        stage.values["top"] = top;
        stage.arrays["candidate_classes"] = Array::of(take(prior.classes.names, chosen));
    }

    static PredictOptions load(const Record& stage) {
        return {stage.choice<Candidates>("candidates"), stage.integer("top"),
                stage.values.contains("reject")};
    }

    static void check_rejection(const Prior& prior) {
        if (position(prior.classes.names, rejected_class))
            throw Error("--reject answers {}, and a class has that name",
                        in_quotes(rejected_class));
        if (!prior.calibration.cost_limits)
            throw Error(
                "--reject needs a model that was cross-validated by this version of zsl-train; "
                "train it again, with at least three seen classes of three rows");
    }

    Candidates candidates = Candidates::all;
    Index top = 1;
    bool reject = false;  ///< whether a row that fits no candidate is given `rejected_class`
};

}  // namespace latent::zsl
