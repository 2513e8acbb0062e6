// Prints the seconds that Armadillo takes for one EM pass of a full-covariance mixture.
// Usage: armadillo-em RAW_FLOAT32_FILE COLUMNS COMPONENTS PASSES
#include <armadillo>
#include <iostream>
#include <string>

int main(int argc, char** argv) try {
    arma::fmat data;
    if (argc != 5 || !data.load(argv[1], arma::raw_binary)) return 2;
    const arma::uword columns = std::stoul(argv[2]);
    const arma::uword components = std::stoul(argv[3]);
    const arma::uword passes = std::stoul(argv[4]);
    data.reshape(columns, data.n_elem / columns);

    // One pass at a time, since Armadillo cannot be told not to stop early. A call without a pass
    // measures what else a call costs.
    arma::fgmm_full model;
    const auto seconds = [&](const arma::gmm_seed_mode& seeds, arma::uword iterations) {
        arma::wall_clock clock;
        clock.tic();
        if (!model.learn(data, components, arma::maha_dist, seeds, 0, iterations, 1e-6F, false))
            throw std::runtime_error("no fit");
        return clock.toc();
    };
    seconds(arma::random_subset, 1);
    double total = 0;
    for (arma::uword pass = 0; pass < passes; ++pass)
        total += seconds(arma::keep_existing, 1) - seconds(arma::keep_existing, 0);
    std::cout << total / static_cast<double>(passes) << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
