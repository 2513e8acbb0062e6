#include "gmm/search/starts.hpp"

#include "preprocess/summary.hpp"
#include "support.hpp"
#include "table/views.hpp"

namespace latent::test {

TEST_CASE("the principal-axis scores of wide points have the same bits on any number of threads") {
    const Table table = table_from(clustered(1000, 200, 4, 3));
    const gmm::Problem problem({table.values}, summarise(table).columns);
    const gmm::Subsample sample(problem, problem.data);
    const gmm::PointSet group(sample, first_indices(1000));
    const gmm::Metric metric{std::vector(200, 1.0), true};
    Matrix<double> alone;
    with_threads(1, [&] { alone = group.in_metric(metric, 4); });
    for (const int threads : {2, 3, 8})
        with_threads(threads, [&] { CHECK(distance(group.in_metric(metric, 4), alone) == 0); });
}

}  // namespace latent::test
