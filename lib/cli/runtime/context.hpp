#pragma once

#include "base/progress.hpp"
#include "cli/declare/tool.hpp"
#include "formats/features.hpp"
#include "formats/options.hpp"
#include "store/document.hpp"

namespace latent::cli {

class Checkpointer;

/// The share of a fitting tool's work that comes before the pass that writes the results.
constexpr double share_of_fit = 0.95;

/// What a tool's run() is given besides its own arguments.
struct Context {
    /// Reads an input by the default rules.
    store::Document read(const std::string& name,
                         const formats::ExpectedSchema& expected_schema = {}) const;

    /// Reads an input whose columns must be those of `model`, if that holds a model. The columns
    /// `aside` become annotations, as do empty ones without a model. The history starts with the
    /// model's.
    store::Document read_for(const store::Document& model, const std::string& name,
                             const Strings& aside = {}) const;

    /// What a new model is fitted to: the numbers of `input`, and the columns of --categorical. By
    /// default those are none, or all if it has no numbers. The columns `aside` have other roles.
    Table table_to_fit(store::Document& input, formats::Coding coding,
                       const Strings& aside = {}) const;

    /// The columns of `input` that `stage` was fitted to. Warns if they lie outside the training
    /// range.
    Table table_for(const Record& stage, const store::Document& input) const;

    /// Reports which of the document's columns are used, and which are set aside.
    void report_columns(const store::Document& document, const Schema& used) const;

    /// Appends this command to the document's history. Options appear with the current values of
    /// their variables, so a tool first stores its resolved options there; or, after resuming, with
    /// the `resolved` values from the checkpoint.
    void record_history(store::Document& document,
                        const std::map<std::string, Strings>& resolved = {}) const;

    /// latent::cache_rows(), with a note if the rows must be streamed.
    Rows cache_rows(const Rows& rows) const;

    /// What a fit depends on besides its options and its table, by a plural name for messages.
    using Inputs = std::map<std::string, Record>;

    /// Returns the stage that `work` fits to `table`, and records the history of `input`. With a
    /// checkpoint, it verifies the inputs and resumes.
    Record fit(store::Document& input, const Table& table, Callback<Inputs()> others,
               Callback<Record()> work) const;

    const Tool& tool;
    Given& given;
    const store::Output& output;
    Progress& progress;
    std::string_view version;
    Checkpointer* checkpointer;  ///< null without --checkpoint
};

}  // namespace latent::cli
