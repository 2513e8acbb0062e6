#pragma once

#include "base/progress.hpp"
#include "store/document.hpp"

namespace latent::profile {

struct AnnotationColumn {
    std::string name;  ///< as in the user's file
    Rows values;
    Strings levels{};  ///< none for numbers
};

/// The entries of /rows that can describe the groups in the entry `by`: not ids, free text or a
/// model's results, nor categories that the data has one-hot encoded. Text is categorical, and so
/// are the labels and what the document's model takes as categories.
std::vector<AnnotationColumn> annotation_columns(store::Document document, const std::string& by,
                                                 Progress& progress);

}  // namespace latent::profile
