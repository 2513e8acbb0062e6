#pragma once

#include "base/progress.hpp"
#include "chain/chain.hpp"
#include "gmm/model/mixture.hpp"
#include "store/document.hpp"

/// What a picture of rows shows.
namespace latent::plot {

/// Rows, and perhaps a model to show with them.
struct Subject {
    struct Model {
        explicit Model(store::Document read)
            : file(std::move(read)), whole(chain::Chain::of(file)) {}

        store::Document file;
        chain::Chain whole;
    };

    /// Reads both. If `model_name` is empty and the input holds no model, one is read from standard
    /// input, provided that has anything.
    Subject(const std::string& input_name, const std::string& model_name, Progress& progress);

    /// Whether there is a model, and it either comes with redrawn data or makes no groups.
    bool suits_reconstructions() const;

    /// The input, with the stages of any model and their results for its rows.
    store::Document with_results(Progress& progress) const;

    store::Document input;
    std::optional<Model> model;
};

/// Whether standard input has anything, which would be `what` is to be drawn with the file `name`.
/// It says so if it has to wait, or if a pipe is empty.
bool is_piped_in(std::string_view what, const std::string& name, Progress& progress);

/// Some columns of numbers, and the document's mixture if it is over all of them.
struct Space {
    /// The embedding, or else the data.
    static Space of(const store::Document& document);
    /// These columns, which may also be entries of /rows.
    static Space of(const store::Document& document, const Strings& columns);

    Table table;
    std::optional<gmm::Mixture> mixture{};
};

/// An entry of /rows, or a column of the embedding or the data. `option` is for the message.
Annotation find_column(const store::Document& document, const std::string& name,
                       std::string_view option);

/// `entry`, unless it is a number and no name: then the name of that column of the table.
std::string column_meant(const store::Document& document, const std::string& entry);

/// The names that the entries of --columns mean; none if there are none.
Strings two_columns(const store::Document& document, const Strings& entries);

/// The column `by`, unless that is "none". If it is empty: the results, or else the labels, or else
/// the first text that makes a few groups.
std::optional<Annotation> find_grouping(const store::Document& document, const std::string& by);

}  // namespace latent::plot
