#pragma once

#include "base/progress.hpp"
#include "cli/declare/tool.hpp"
#include "formats/options.hpp"
#include "store/document.hpp"

namespace latent::cli {

class Checkpointer;

/// What a tool's run() is given besides its own arguments.
struct Context {
    /// Reads an input by the default rules.
    store::Document read(const std::string& name,
                         const formats::ExpectedSchema& expected_schema = {}) const;

    /// Reads an input whose columns are to be those of a model, if `model` holds one. The columns
    /// `aside` are not among them; without a model, nor are empty ones. The history starts with the
    /// model's.
    store::Document read_for(const store::Document& model, const std::string& name,
                             const Strings& aside = {}) const;

    /// The columns of `input` that a `stage` was fitted to. Warns if its rows are plainly unlike
    /// the training rows.
    Table table_for(const Record& stage, const store::Document& input) const;

    /// Says which of the document's columns are used, and which are set aside.
    void report_columns(const store::Document& document, const Schema& used) const;

    /// Adds this command to the document's history. Options appear with the values that their
    /// variables have now, so a tool first stores there whatever it chose automatically; or with
    /// those that an earlier run had `chosen`.
    void record_history(store::Document& document,
                        const std::map<std::string, Strings>& chosen = {}) const;

    /// See latent::cache_rows(). It says so if they are streamed.
    Rows cache_rows(const Rows& rows) const;

    /// What a fit depends on besides its options and its table, by a plural name for messages.
    using Inputs = std::map<std::string, Record>;

    /// Gives the stage that `work` fits to `table`, and signs `input`. With a checkpoint, it goes
    /// on from where the last run stopped.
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
