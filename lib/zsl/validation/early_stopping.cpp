#include "zsl/validation/early_stopping.hpp"

#include "checkpoint/scope.hpp"

namespace latent::zsl {

void Stopping::rehearse(const Study& study, Callback<std::vector<Trial>()> run_epoch,
                        Callback<void()> on_best, Progress& progress) {
    double best = trials.empty() ? -1 : judge(study, trials, may_inflate).merit();
    Index epoch = 0;
    job::Bookmark bookmark("rehearsal");
    for (bookmark.recall(epoch, best, best_epoch, trials, states, best_codes);
         ++epoch <= fixed.value_or(std::min(most, best_epoch + patience));
         bookmark.keep(epoch, best, best_epoch, trials, states, best_codes)) {
        ranks::meet();  // in case of a stop
        auto latest = run_epoch();
        const Verdict verdict = judge(study, latest, may_inflate);
        progress.detail(fmt::format("rehearsal, epoch {}: accuracy {:.3f}, harmonic mean {:.3f}",
                                    epoch, verdict.unseen_accuracy, verdict.harmonic_mean));
        progress.advance(static_cast<double>(epoch) / static_cast<double>(fixed.value_or(most)),
                         "rehearsing on held-out classes");
        if (!fixed && verdict.merit() < best + 0.0005) continue;
        best = verdict.merit();
        best_epoch = epoch;
        trials = std::move(latest);
        on_best();
    }
}

}  // namespace latent::zsl
