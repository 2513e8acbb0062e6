#pragma once

#include "chain/results.hpp"
#include "cli/networks.hpp"
#include "cli/runtime/context.hpp"

namespace latent::cli {

/// The input of vae-train or vade-cluster, made ready for training.
struct NetworkInput {
    /// Resolves the likelihood and the transform of `design`. `kinds` are those of the stages that
    /// --from can continue.
    NetworkInput(NetworkArguments& args, vae::DesignOptions& design, const Strings& kinds,
                 const Context& context);

    /// Runs `work`, which trains a stage on `training`, and writes the results for all rows.
    void fit(const Context& context, const chain::ResultOptions& results,
             Callback<Record(Progress&)> work);

    store::Document document;
    Record start;                     ///< the stage of --from, if any
    std::optional<vae::Model> model;  ///< its networks, adapted to any new batches
    vae::TrainingTable training;      ///< without the empty rows
    Summary summary;                  ///< of those; not made with --from

private:
    void choose_columns(NetworkArguments& args, vae::DesignOptions& design, const Context& context);
    void leave_out_empty_rows(bool counts, const Context& context);

    Table table_;
    Rows design_;
    RowSet nonempty_;
};

}  // namespace latent::cli
