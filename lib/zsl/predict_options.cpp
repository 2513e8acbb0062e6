#include "zsl/predict_options.hpp"

namespace latent::zsl {

void PredictOptions::save(Record& stage, const Prior& prior) const {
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

PredictOptions PredictOptions::load(const Record& stage) {
    return {stage.choice<Candidates>("candidates"), stage.integer("top")};
}

}  // namespace latent::zsl
