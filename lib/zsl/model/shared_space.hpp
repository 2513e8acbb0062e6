#pragma once

#include "math/stats/class_statistics.hpp"
#include "math/stats/linear_classifier.hpp"

namespace latent::zsl {

/// Predicts classes whose descriptions lie in the rows' own space, as the embeddings of class names
/// do. The encoder only rotates, centres and scales the rows, to a mean variance of 1.
///
/// A class's logit is a product of experts: the row's cosine to the description, and the likelihood
/// ratio between the class's rows and all rows. A class without rows has as a rule only the first.
struct SharedSpace {
    /// The descriptions as unit vectors in the space of the codes.  [C×D] → [C×J]
    Matrix<double> directions(const Matrix<double>& descriptions) const;

    struct Prediction {
        LinearClassifier classifier;
        Matrix<double> means;  ///< [C×J] of each class's rows, or else predicted
    };
    Prediction predict(const Matrix<double>& directions, const ClassStatistics& statistics) const;

    /// See Calibration::log_odds(): the share by which the mean of so many rows is shrunk.
    static double unseen_weight(double rows);

    Record save() const;
    static SharedSpace load(const Record& record, Index width, Index units);

    Matrix<double> axes;                 ///< [D×J] the rotation
    std::vector<double> origin;          ///< [J] the code of a row of zeros
    std::vector<double> mean_direction;  ///< [J] over the table that it was trained with
    double description_weight = 1;       ///< the inverse temperature of the cosines
    bool corrected = false;              ///< whether the classes with rows correct all descriptions
    /// If no labels can calibrate the classes without rows, those get a likelihood about their
    /// descriptions, and all a prior by their sizes. Among themselves they then rank worse than
    /// cosine.
    bool places_empty_classes = false;
};

}  // namespace latent::zsl
