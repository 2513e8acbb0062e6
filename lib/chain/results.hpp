#pragma once

#include "base/progress.hpp"
#include "chain/chain.hpp"
#include "store/io/output.hpp"

/// The files that the fitting and applying tools write.
namespace latent::chain {

struct ResultOptions {
    bool probabilities = false;
    bool reconstruct = false;
    bool impute = false;
    bool with_data = false;
    bool model_only = false;
    bool embedding = true;
    Strings at{};                       ///< covariates as NAME=VALUE, for the reconstruction
    gmm::RowSupervision supervision{};  ///< of the training rows
};

/// Writes the model, which is `stages` after those that embedded `input`, with the results of
/// `stages` on `table`. The input's annotations, embedding and history are passed along, and its
/// data only if asked for.
void write_results(const store::Output& output, const store::Document& input, const Table& table,
                   std::span<const Record> stages, const ResultOptions& options,
                   Progress& progress);

/// The same for a stage that has just been fitted to `table`. Its anomaly scale is made from
/// these rows, as its HeldOutRows and Optimism say.
void write_fitted(const store::Output& output, const store::Document& input, const Table& table,
                  Record stage, const ResultOptions& options, Progress& progress);

/// The embedding and the entries of /rows that `stages` give the rows of `table`, which is made
/// from `input`.
store::Document results_in_memory(const store::Document& input, const Table& table,
                                  std::span<const Record> stages, Progress& progress);

/// The stages of `model` that `input` has yet to go through: an embedding may come from the first.
std::span<const Record> remaining_stages(const store::Document& model,
                                         const store::Document& input);

/// The stage, of one of `kinds`, in `model` from which a fit to `input` can continue.
const Record& stage_to_continue(const store::Document& model, const store::Document& input,
                                const Strings& kinds);

}  // namespace latent::chain
