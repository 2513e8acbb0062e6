#include "preprocess/covariates/mutual_neighbours.hpp"

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "math/random.hpp"

namespace latent {
namespace {

constexpr Index max_matched_rows = 600;  // of each side
constexpr Index max_mutual_neighbours = 10;
constexpr int matching_rounds = 5;

Matrix<double> matched_sample(const Matrix<float>& points) {
    const auto rows = Random(0, "mutual neighbours").subset(points.rows(), max_matched_rows);
    return copy_of<double>(take(points, rows).view());
}

/// The greatest of the `distances` that is still a neighbour's.
double neighbour_radius(Eigen::VectorXd distances) {
    const Index last = std::clamp<Index>(distances.size() / 10, 1, max_mutual_neighbours) - 1;
    std::nth_element(distances.begin(), distances.begin() + last, distances.end());
    return distances[last];
}

}  // namespace

std::vector<float> mutual_neighbour_shift(const Matrix<float>& points,
                                          const Matrix<float>& reference) {
    Matrix<double> own = matched_sample(points);
    const Matrix<double> other = matched_sample(reference);
    std::vector<float> shift(points.columns());
    for (int round = 0; round < matching_rounds; ++round) {
        Matrix<double> distances = product(own, other, Transpose::right);  // then squared ones
        as_eigen(distances) *= -2;
        as_eigen(distances).colwise() += as_eigen(own).rowwise().squaredNorm().eval();
        as_eigen(distances).rowwise() += as_eigen(other).rowwise().squaredNorm().transpose().eval();
        std::vector<double> radii(other.rows());
        for (Index j = 0; j < other.rows(); ++j)
            radii[j] = neighbour_radius(as_eigen(distances).col(j));
        Eigen::RowVectorXd sum = Eigen::RowVectorXd::Zero(own.columns());
        double pairs = 0;  // at least the closest one
        for (Index i = 0; i < own.rows(); ++i) {
            const double radius = neighbour_radius(as_eigen(distances).row(i));
            for (Index j = 0; j < other.rows(); ++j) {
                if (distances(i, j) > std::min(radius, radii[j])) continue;
                sum += as_eigen(own).row(i) - as_eigen(other).row(j);
                ++pairs;
            }
        }
        as_eigen(own).rowwise() -= sum / pairs;
        as_eigen(shift) += (sum / pairs).cast<float>();
    }
    return shift;
}

}  // namespace latent
