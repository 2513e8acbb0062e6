#pragma once

#include "base/progress.hpp"
#include "report/report.hpp"
#include "store/document.hpp"
#include "table/row_set.hpp"

/// Evaluation against the ground truth; latent-score(1) lists the keys.
namespace latent {

struct ScoreOptions {
    std::string truth = "label";
    std::string predicted{};
    bool per_class = false;
    bool confusion = false;
    /// Without `per_class`, the F1 of each class is listed only for up to so many: about a screen.
    Index most_listed_classes = 50;
};

/// The entry `name` of /rows. If there is none, the Error says to choose another with `option`.
Rows find_entry(const store::Document& document, const std::string& name, std::string_view option);

/// The entry of /rows that holds the results of the document's last stage.
std::string default_result(const store::Document& document);

/// Whether the entry holds names of classes, not clusters.
bool is_prediction(const std::string& entry);

/// Scores the embedding, or else the data, against the factors in those `entries` of /rows.
Report report_disentanglement(const store::Document& document, const Strings& entries, Index seed,
                              Progress& progress);

/// How well the embedding mixes the batches in the entry `batch` of /rows, within the classes in
/// the entry `truth`. If `truth` is empty, all rows are one class.
Report report_batch_mixing(const store::Document& document, const std::string& batch,
                           const std::string& truth, Progress& progress);

/// Leaves out the rows that gmm-fit --known pinned.
Report report_scores(const store::Document& all, const ScoreOptions& options, Progress& progress);

/// The rows whose entry `predicted` comes from the model, not from gmm-fit --known.
RowSet unpinned_rows(const store::Document& document, std::string predicted);

}  // namespace latent
